# The built-in kinds, in the format of a config file's. Patterns see a command
# without its wrappers (npx, uv run, python -m) and through package scripts.
#
# No kind here has `writes`: people and other programs also change source, snapshots
# and lock files, and only a user can vouch that nobody does.
kinds:
  # An experiment's result is about the code that it ran, whatever has changed since.
  experiment:
    no_workspace: true

  # Only a program that runs nothing but the project's test code belongs here. Linters
  # read prose that nothing mentions, and make, ctest, Maven and Gradle can run any program.
  test:
    check: true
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
    report_options: &reports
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

  lint:
    check: true
    match:
      - go vet *
      - golangci-lint run *
      - staticcheck *
      - gofmt * -l *
      - gofmt * -d *
      - ruff check *
      - ruff format * --check *
      - black * --check *
      - isort * --check*
      - flake8 *
      - pylint *
      - eslint *
      - oxlint *
      - stylelint *
      - prettier * --check *
      - prettier * -c *
      - biome check *
      - biome lint *
      - biome ci *
      - deno lint *
      - deno fmt * --check *
      - next lint *
      - cargo clippy *
      - cargo fmt * --check *
      - clang-tidy *
      - shellcheck *
    unless: ["* --fix*", "* -fix*", "* --write *", gofmt * -w *]

  typecheck:
    check: true
    match: [tsc *, tsgo *, vue-tsc *, svelte-check *, deno check *, mypy *, pyright *, basedpyright *, ty check *, cargo check *]

  build:
    check: true
    match:
      - go build *
      - cargo build *
      - cargo doc *
      - vite build *
      - next build *
      - astro build *
      - webpack -*
      - tsup *
      - uv build *
      - cmake --build *
      - meson compile *
      - ninja -*
      - bazel build *
      - dotnet build *
      - swift build *
    unless: [cmake * --target *, cmake * -t *]

  # Checks whose content is not read, and lines that join checks of several kinds.
  check:
    check: true
    match: [ctest *, meson test *, bazel test *, dotnet test *, swift test *, tox -*, rspec *, phpunit *]
    targets:
      - test
      - tests
      - test[:_\-]*
      - lint
      - lint[:_\-]*
      - check
      - check[:_\-]*
      - typecheck
      - typecheck:*
      - type-check
      - vet
      - build
      - build:*
      - all
      - compile
      - verify
      - assemble
    # These change something, so a second run does not stand in for the first.
    unless: ["*:fix*", "*-fix*", "*_fix*", "*update*", "* -u *", "*deploy*", "*publish*", "*push*", "*upload*", "*:release*"]
    report_options: *reports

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
    may_write: ["**/__snapshots__", "**/*-snapshots", "**/*.{snap,snap.new,snapshot,golden}"]

  format-go:
    match: [gofmt * -w *, gofumpt * -w *, goimports * -w *, go fmt *, golangci-lint fmt *]
    unless: [golangci-lint * --diff *, golangci-lint * -d *]
    may_write: "**/*.go"

  format-python:
    match: [black *, isort *, ruff format *, ruff check * --fix *]
    unless: ["* --check*", "* --diff *", isort * -c *]
    may_write: "**/*.{py,pyi,ipynb}"

  format-node:
    match: [prettier * --write *, prettier * -w *, eslint * --fix *, biome * --write *, deno fmt *, dprint fmt *]
    unless: [deno * --check *]
    may_write: "**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,vue,svelte,md,css,scss,html,json,yaml,yml}"

  format-rust:
    match: [cargo fmt *, rustfmt *]
    unless: ["* --check *"]
    may_write: "**/*.rs"

  format-java:
    match:
      - google-java-format * -i *
      - google-java-format * --replace *
      - mvn -* spotless:apply -*
      - mvnw -* spotless:apply -*
      - gradle -* spotlessApply -*
      - gradlew -* spotlessApply -*
    may_write: "**/*.{java,kt}"

  format-c:
    match: [clang-format * -i *]
    unless: ["* --dry-run *", "* -n *"]
    may_write: "**/*.{c,h,cc,cpp,cxx,hpp}"

  # The kinds of installer differ in what they write. Each names no more, so that
  # an edit to a manifest during a long install is not said to be the job's.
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
    may_write:
      - "**/{go.mod,go.work,package.json,pyproject.toml,Cargo.toml}"
      - &locks "**/{go.sum,go.work.sum,uv.lock,poetry.lock,package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock,bun.lockb,Cargo.lock}"
      - vendor
    output: &installed ["**/node_modules", .venv, "**/*.egg-info"]

  upgrade:
    match: [pnpm update *, pnpm up *, yarn upgrade *, yarn up *, bun update *]
    may_write: ["**/package.json", *locks]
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
    may_write: *locks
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

  # The result is about a commit that was pushed.
  ci-wait:
    check: true
    ci: true
    no_workspace: true
    match: [gh run watch *, gh pr checks *, glab ci status *]

  # The result is about another machine.
  wait:
    no_workspace: true
    match:
      - gh run download *
      - gh release download *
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
