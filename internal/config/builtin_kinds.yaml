# The built-in kinds, in the format of a config file's. Patterns see a command
# without its wrappers (npx, uv run, python -m) and through package scripts.
kinds:
  # An experiment's result is about the code that it ran, whatever has changed since.
  experiment:
    no_workspace: true

  # Lint and build commands do not belong here: they read prose that nothing mentions.
  test:
    ignore_prose: true
    match:
      - go test *
      - gotestsum *
      - pytest *
      - py.test *
      - unittest *
      - python manage.py test *
      - vitest *
      - jest *
      - mocha *
      - ava *
      - tap *
      - tape *
      - jasmine *
      - playwright test *
      - node -* --test *
      - tsx -* --test *
      - bun test *
      - deno test *
      - cargo test *
      - cargo nextest run *
      - mvn -* test -*
      - mvn -* clean test -*
      - mvnw -* test -*
      - mvnw -* clean test -*
      - gradle -* test -*
      - gradle -* test --tests *
      - gradlew -* test -*
      - gradlew -* test --tests *
      - make -* test -*
      - make -* check -*
      - ctest *
      - meson test *
    unless:
      - pytest * --ruff*
      - pytest * --codeblocks *
      - pytest * --markdown-docs *
      - deno test * --doc *
      - make * -C*
      - make * -f*
    report_options:
      - -coverprofile
      - -cpuprofile
      - -memprofile
      - -trace
      - --junitfile
      - --jsonfile
      - --junitxml
      - --junit-xml
      - --html
      - --report-log
      - --json-report-file
      - "--cov-report=xml:"
      - "--cov-report=html:"
      - "--cov-report=json:"
      - "--cov-report=lcov:"
      - --outputFile
      - --outputFile.json
      - --outputFile.junit
      - --test-reporter-destination
      - --reporter-outfile
      - --junit-path
      - --output-junit

  snapshots:
    ignore_prose: true
    match:
      - vitest * -u *
      - vitest * --update *
      - jest * -u *
      - jest * --updateSnapshot *
      - ava * -u *
      - ava * --update-snapshots *
      - bun test * -u *
      - bun test * --update-snapshots *
      - playwright test * -u *
      - playwright test * --update-snapshots*
      - node * --test-update-snapshots *
      - pytest * --snapshot-update *
      - go test * -update *
      - cargo insta test *
      - cargo insta accept *
    writes: ["**/__snapshots__", "**/*-snapshots", "**/*.{snap,snap.new,snapshot,golden}"]

  format-go:
    match: [gofmt * -w *, gofumpt * -w *, goimports * -w *, go fmt *, golangci-lint fmt *]
    unless: [golangci-lint * --diff *, golangci-lint * -d *]
    writes: "**/*.go"

  format-python:
    match: [black *, isort *, ruff format *, ruff check * --fix *]
    unless: ["* --check*", "* --diff *", isort * -c *]
    writes: "**/*.{py,pyi,ipynb}"

  format-node:
    match: [prettier * --write *, prettier * -w *, eslint * --fix *, biome * --write *, deno fmt *, dprint fmt *]
    unless: [deno * --check *]
    writes: "**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,vue,svelte,css,scss,html,json,yaml,yml,md}"

  format-rust:
    match: [cargo fmt *, rustfmt *]
    unless: ["* --check *"]
    writes: "**/*.rs"

  format-java:
    match:
      - google-java-format * -i *
      - google-java-format * --replace *
      - mvn -* spotless:apply -*
      - mvnw -* spotless:apply -*
      - gradle -* spotlessApply -*
      - gradlew -* spotlessApply -*
    writes: "**/*.{java,kt}"

  format-c:
    match: [clang-format * -i *]
    unless: ["* --dry-run *", "* -n *"]
    writes: "**/*.{c,h,cc,cpp,cxx,hpp}"

  install-go:
    match: [go mod tidy *, go mod download *, go mod vendor *, go get *, go work sync *]
    unless: [go mod tidy * -diff *]
    writes: ["**/go.{mod,sum,work,work.sum}", vendor]

  install-python:
    match:
      - pip install *
      - uv pip install *
      - uv add *
      - uv remove *
      - uv lock *
      - uv sync *
      - poetry add *
      - poetry remove *
      - poetry lock *
      - poetry update *
      - poetry install *
    unless: ["* --check *", "* --locked *"]
    writes: ["**/{pyproject.toml,uv.lock,poetry.lock}"]
    output: [.venv, "**/*.egg-info"]

  install-node:
    match:
      - npm install *
      - npm i *
      - npm uninstall *
      - npm update *
      - pnpm install *
      - pnpm i *
      - pnpm add *
      - pnpm remove *
      - pnpm update *
      - yarn
      - yarn install *
      - yarn add *
      - yarn remove *
      - bun install *
      - bun add *
      - bun remove *
    writes: ["**/{package.json,package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock,bun.lockb}"]
    output: "**/node_modules"

  # These install what a lock file says, and never write it.
  install-locked:
    match:
      - npm ci *
      - pnpm install * --frozen-lockfile *
      - yarn install * --frozen-lockfile *
      - yarn install * --immutable *
      - bun install * --frozen-lockfile *
      - uv sync * --locked *
      - uv sync * --frozen *
    output: ["**/node_modules", .venv, "**/*.egg-info"]

  install-rust:
    match: [cargo add *, cargo remove *, cargo update *, cargo fetch *, cargo generate-lockfile *]
    unless: ["* --locked *"]
    writes: "**/Cargo.{toml,lock}"

  # The result is about another machine.
  wait:
    no_workspace: true
    match:
      - gh run watch *
      - gh pr checks *
      - gh run download *
      - gh release download *
      - glab ci status *
      - kubectl * wait *
      - kubectl * rollout status *
      - aws * wait *
      - docker pull *
      - docker image pull *
      - docker wait *
      - podman pull *
      - ollama pull *
      - hf download *
      - huggingface-cli download *
    unless: [kubectl * -f *, kubectl * --filename*, kubectl * exec *, kubectl * run *]
