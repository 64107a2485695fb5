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
      - make * --directory*
      - make * --file*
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

  # People edit the files that formatters write, so those come under `rewrites`.
  format-go:
    match: [gofmt * -w *, gofumpt * -w *, goimports * -w *, go fmt *, golangci-lint fmt *]
    unless: [golangci-lint * --diff *, golangci-lint * -d *]
    rewrites:
      - files: "**/*.go"
        # Imports, build constraints, and a doc comment's empty lines, bullets and headings.
        may_change: '^import (\([^)]*\)|.*)|^// ?(go:|\+)build .*|^[ \t]*//[ \t]*($|[-*+][ \t])|#'

  format-python:
    match: [black *, isort *, ruff format *, ruff check * --fix *]
    unless: ["* --check*", "* --diff *", isort * -c *]
    rewrites:
      - files: "**/*.{py,pyi,ipynb}"
        # Imports, the prefixes of strings, and the zeros of 1.0 and 0.5.
        may_change: '^[ \t]*(from \S+ )?import (\([^)]*\)|(.*\\\n)*.*)|\b(?i:[ufbr]{1,2})["'']|(\b0)?\.(0\b)?'

  format-node:
    match: [prettier * --write *, prettier * -w *, eslint * --fix *, biome * --write *, deno fmt *, dprint fmt *]
    unless: [deno * --check *]
    rewrites:
      - files: "**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,vue,svelte}"
        # Imports, `let` for `const`, and the bar before the first member of a union.
        may_change: '^import [^;''"]*[''"].*|\b(const|let|var)\b|\s\|\s'
      - files: "**/*.md"
        # Markup, and the numbers of a list.
        may_change: '[-*_+=#|:<>~]|\b\d+\.(\s|$)'
      - files: "**/*.{css,scss,html,json,yaml,yml}"

  format-rust:
    match: [cargo fmt *, rustfmt *]
    unless: ["* --check *"]
    rewrites:
      - files: "**/*.rs"
        may_change: '^\s*(pub )?use [^;]*;'

  format-java:
    match:
      - google-java-format * -i *
      - google-java-format * --replace *
      - mvn -* spotless:apply -*
      - mvnw -* spotless:apply -*
      - gradle -* spotlessApply -*
      - gradlew -* spotlessApply -*
    rewrites:
      - files: "**/*.{java,kt}"
        # Imports, the marks of a comment, which is wrapped anew, and the join of a string that is split.
        may_change: '^import .*|//|/\*+|\*/|^\s*\*+(\s|$)|</?p>|</(li|dd|dt)>|"\s*\+\s*"'

  format-c:
    match: [clang-format * -i *]
    unless: ["* --dry-run *", "* -n *"]
    rewrites:
      - files: "**/*.{c,h,cc,cpp,cxx,hpp}"
        # Includes, the marks of a comment, and the comment that closes a namespace.
        may_change: '^#\s*include\b.*|//\s*(?i:end (of )?)?(\w+ )?namespace\b.*|//|/\*+|\*/|^\s*\*+(\s|$)'

  # The kinds of installer differ in what they write. Each claims no more,
  # so that an edit to a manifest during a long install still counts.
  dependencies:
    match:
      - go get *
      - go mod tidy *
      - go mod vendor *
      - go work sync *
      - uv add *
      - uv remove *
      - poetry add *
      - poetry remove *
      - npm install *
      - npm i *
      - npm uninstall *
      - pnpm add *
      - pnpm install *
      - pnpm i *
      - pnpm remove *
      - yarn add *
      - yarn remove *
      - bun add *
      - bun remove *
      - cargo add *
      - cargo remove *
    unless: [go mod tidy * -diff *, "* --dry-run *"]
    rewrites:
      - files: "**/{go.mod,go.work}"
        # One new module can move every other, so any requirement may change.
        may_change: '^(require|go|toolchain)\b.*|^\s+\S+ v\d\S*( // indirect)?$'
      - files: "**/package.json"
        may_change: '"{package}"\s*:\s*"[^"]*"|"\w*[dD]ependencies"\s*:'
      - files: "**/{pyproject,Cargo}.toml"
        may_change: '"{package}([^\w"-][^"]*)?"|^"?{package}"?(\.workspace)?\s*=.*|^\[.*(dependenc|sources).*\]$|^[\w-]+\s*=\s*\[|[\[\]]'
    writes:
      - &locks "**/{go.sum,go.work.sum,uv.lock,poetry.lock,package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock,bun.lockb,Cargo.lock}"
      - vendor
    output: &installed ["**/node_modules", .venv, "**/*.egg-info"]

  upgrade:
    match: [pnpm update *, pnpm up *, yarn upgrade *, yarn up *, bun update *]
    rewrites:
      - files: "**/package.json"
        may_change: '"[~^]?\d+\.\d+[^"]*"'
    writes: *locks
    output: *installed

  install:
    match:
      - go mod download *
      - uv lock *
      - uv sync *
      - poetry install *
      - poetry lock *
      - poetry update *
      - npm install -*
      - npm i -*
      - npm update *
      - pnpm install -*
      - pnpm i -*
      - yarn
      - yarn install *
      - bun install -*
      - cargo fetch *
      - cargo generate-lockfile *
      - cargo update *
    unless: ["* --check *", "* --locked *", "* --dry-run *"]
    writes: *locks
    output: *installed

  install-locked:
    match:
      - pip install *
      - uv pip install *
      - uv sync * --locked *
      - uv sync * --frozen *
      - npm ci *
      - pnpm install * --frozen-lockfile *
      - yarn install * --frozen-lockfile *
      - yarn install * --immutable *
      - bun install * --frozen-lockfile *
    output: *installed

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
