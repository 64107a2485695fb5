# packaging/dist runs this. It gives the version and the targets, and publishes nothing.
version: 2
project_name: rouse
snapshot:
  version_template: "{{ .Env.ROUSE_VERSION }}"
builds:
  - &program
    id: starter
    main: ./starter
    binary: libexec/starter
    env: [CGO_ENABLED=0]
    ldflags: ["-s -w -X github.com/rouse/rouse/internal/machine/install.packaged=v{{ .Version }}"]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
  - <<: *program
    id: worker
    main: ./worker
    binary: libexec/worker
archives:
  - name_template: "rouse_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - src: packaging/bin/*
        dst: bin
      - README.md
nfpms:
  - formats: [deb]
    file_name_template: "rouse_{{ .Version }}_{{ .Arch }}"
    description: &description Run a job in the background, be told what it found, and whether that still fits
    homepage: &homepage https://github.com/rouse/rouse
    maintainer: The Rouse project
    recommends: [git]
    bindir: /usr/lib/rouse
    contents:
      - { type: symlink, src: ../lib/rouse/libexec/starter, dst: /usr/bin/starter }
      - { type: symlink, src: ../lib/rouse/libexec/starter, dst: /usr/bin/rouse }
homebrew_casks:
  - description: *description
    homepage: *homepage
    binary: libexec/starter
    custom_block: 'binary "libexec/starter", target: "rouse"'
    url:
      template: "https://github.com/rouse/rouse/releases/download/v{{ .Version }}/{{ .ArtifactName }}"
    caveats: Apple has not notarised these programs, so macOS asks you to allow them. Run `starter setup --remove` before you uninstall.
    repository: { owner: rouse, name: rouse }
    skip_upload: true
checksum:
  disable: true
