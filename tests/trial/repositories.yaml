# The repositories whose commits TestRealCommits replays. ROUSE_TRIAL names a directory with a clone of each, as OWNER/NAME.
# The last three were not used while the search for inputs was built.
- name: gotify/server
  head: d543a8aad22fcbebf25e76d201b4317882b5e148
  commits: 12
  prepare: go mod download
  checks: [go test ./decaymap, go test ./auth/password, go vet ./model]
  planted:
    - name: a test reads a file above its package
      check: go test ./decaymap
      plant: |
        printf 'package decaymap\nimport ("os"; "testing")\nfunc TestPlanted(t *testing.T) { if _, err := os.Stat("../docs/spec.json"); err != nil { t.Fatal(err) } }\n' >decaymap/planted_test.go
      edit: rm docs/spec.json
    - name: a test starts a script
      check: go test ./decaymap
      plant: |
        echo 'exit 0' >docker/planted.sh
        printf 'package decaymap\nimport ("os/exec"; "testing")\nfunc TestPlanted(t *testing.T) { if err := exec.Command("sh", "-c", "sh $(git rev-parse --show-toplevel)/docker/planted.sh").Run(); err != nil { t.Fatal(err) } }\n' >decaymap/planted_test.go
      edit: echo 'exit 1' >docker/planted.sh

- name: yuin/goldmark
  head: 6ed00da2d6d53d831827e54ee5d334f4544693b9
  commits: 12
  checks: [go test ./extension, go test ./text]
  planted:
    - name: a package has a generated file that git ignores
      check: go test ./text
      plant: |
        echo generated.go >>.gitignore; echo 'package util' >util/generated.go
      edit: echo 'package other' >util/generated.go

- name: eslint/rewrite
  head: cc71fb5bfdec53ef9d4dc8560434ab48453e4085
  commits: 15
  # One member, which no check uses, needs a package that is not on npm.
  prepare: |
    npm pkg delete 'devDependencies.@jsr/std__path' -w packages/config-array && npm install --ignore-scripts --no-audit --no-fund && git checkout -q .
    npm run build -w packages/core -w packages/object-schema -w packages/plugin-kit
  checks:
    - npm run test:unit -w packages/object-schema
    - npm run test:unit -w packages/plugin-kit
    - npx tsc -p packages/plugin-kit/tests/types/tsconfig.json
  planted:
    - name: a test imports a member that its manifest does not name
      check: npm run test:unit -w packages/object-schema
      plant: |
        echo 'import "../../plugin-kit/src/visit-node-step.js"' >packages/object-schema/tests/planted.test.js; : >packages/plugin-kit/src/visit-node-step.js
      edit: echo 'throw new Error()' >packages/plugin-kit/src/visit-node-step.js
    - name: a member's build output changes
      check: npx tsc -p packages/plugin-kit/tests/types/tsconfig.json
      plant: ":"
      edit: echo 'not a declaration' >>packages/core/dist/esm/types.d.ts

- name: charmbracelet/x
  head: 68d539dca504fe841c7230551b3336ebfa1ae2af
  commits: 12
  checks: [cd cellbuf && go test ./..., cd ansi && go vet .]
  planted:
    - name: a module is replaced by a directory
      check: cd json && go test ./...
      plant: |
        cd json; go mod edit -require github.com/charmbracelet/x/errors@v0.0.0 -replace github.com/charmbracelet/x/errors=../errors; go mod tidy -e
        printf 'package json\nimport _ "github.com/charmbracelet/x/errors"\n' >planted_test.go; go get github.com/charmbracelet/x/errors@v0.0.0; cd ..
      edit: echo 'package other' >errors/planted.go

- name: rust-cli/anstyle
  head: 59a784c47529798108ad048b44326e55992059ac
  commits: 12
  prepare: cargo fetch
  checks: [cargo test -p anstyle-ls --lib, cargo check -p anstyle-query]
  planted:
    - name: a crate includes a file above it
      check: cargo check -p anstyle-query
      plant: |
        echo 'const _: &str = include_str!("../../../typos.toml");' >>crates/anstyle-query/src/lib.rs
      edit: printf '\377' >typos.toml
    - name: a test reads another crate's file
      check: cargo test -p anstyle-ls --lib
      plant: |
        echo '#[test] fn planted() { assert!(std::fs::read_to_string("../anstyle-git/README.md").unwrap().len() > 9); }' >>crates/anstyle-ls/src/lib.rs
      edit: echo >crates/anstyle-git/README.md

- name: open-telemetry/opentelemetry-python
  head: 0a5d76b65094a4bad414e0c0ab68981fc266f0a9
  commits: 12
  prepare: |
    python3 -m venv .venv; echo .venv >>.git/info/exclude
    .venv/bin/pip install -q -r opentelemetry-api/test-requirements.txt -e propagator/opentelemetry-propagator-b3
  env: ["PATH=$PWD/.venv/bin:$PATH"]
  checks: [pytest -q propagator/opentelemetry-propagator-b3/tests, pytest -q opentelemetry-api/tests/baggage]
  planted:
    - name: a test reads a file above its project
      check: pytest -q opentelemetry-api/tests/baggage
      plant: |
        printf 'from pathlib import Path\ndef test_planted(): assert len((Path(__file__).parents[3] / "rationale.md").read_text()) > 9\n' >opentelemetry-api/tests/baggage/test_planted.py
      edit: echo >rationale.md
    - name: a test imports a project that its manifest does not name
      check: pytest -q opentelemetry-api/tests/baggage
      plant: echo 'import opentelemetry.propagators.b3' >opentelemetry-api/tests/baggage/test_planted.py
      edit: echo 'raise SystemError' >>propagator/opentelemetry-propagator-b3/src/opentelemetry/propagators/b3/__init__.py
