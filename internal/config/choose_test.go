package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

func repository(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	require.NoError(tb, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	for name, text := range files {
		require.NoError(tb, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(tb, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func shellSpec(dir, line string) task.Spec {
	return task.Spec{ID: "t", Dir: dir, Argv: []string{line}, Shell: true}
}

func chosen(t *testing.T, c Config, spec task.Spec) task.Contract {
	t.Helper()
	spec, err := c.ChooseKind(spec)
	require.NoError(t, err)
	return spec.Contract
}

func TestTheCommandPicksABuiltInKind(t *testing.T) {
	dir := repository(t, map[string]string{
		"package.json": "\ufeff" + `{"scripts": {"test": "cross-env CI=1 vitest run", "check": "eslint . && npm test", "fmt": "prettier --write .",
			"test:own": "node test.js", "lint": "eslint --fix . && tsc", "prechecked": "eslint .", "checked": "jest", "preunit": "echo go", "unit": "nyc -r text tape 'test/*.js'", "loop": "npm run loop && npm run loop"}}`,
		"node_modules/.bin/jest": "",
		"web/package.json":       `{"scripts": {"test": "eslint . && jest"}}`,
	})
	for kind, lines := range map[string][]string{
		"test": {
			"go test", "sleep 5; go test", "CGO_ENABLED=0 /usr/local/go/bin/go test -race $(go list ./...)", "go test ./... 2>&1 | tail -n 50", "cd web && npx -y vitest@3 run",
			"python3.12 -X dev -m pytest -x", "uv run --with hypothesis python -m unittest", ". .venv/bin/activate; coverage run -m pytest", "timeout -k 5 10m nice -n 5 cargo +nightly test",
			"bash -lc 'go test ./a && go test ./b'", "npm test", "pnpm t", "npm run -s unit", "pnpm jest", "node --experimental-strip-types --test",
		},
		"lint":      {"go vet ./...", "golangci-lint run", "uv run --with pytest ruff check", "gofmt -l .", "ruff format --check", "cargo fmt -- --check", "prettier --check .", "cargo clippy --all-targets"},
		"typecheck": {"npx tsc --noEmit", "python -m mypy .", "cargo check"},
		"build":     {"go build ./...", "cargo build --release", "cmake --build out"},
		"check": {
			"go build && go test", "npm run check", "npm run checked", "cd web; npm test", "cd $DIR; npm test", "npm run test:own",
			"time make -j4 test", "make", "make -j 4 lint test CC=clang", "make test -C web", "make clean all", "just test", "ctest --output-on-failure",
			"./mvnw -q test -Dtest=A", "cd java && mvn clean verify", "./gradlew :app:test --tests A",
			"npm test -w web", "npm run test:unit -w x", "npm -w x run lint", "pnpm --filter x test", "pnpm -r --filter=x run build", "yarn workspace x test", "yarn workspaces foreach -A run lint", "bun run --filter x test",
			"turbo run lint test --filter web", "npx turbo web#build", "nx test app", "npx nx run app:build:production", "nx run-many -t lint test -p a b", "nx affected --targets=lint,typecheck",
		},
		"snapshots":      {"npx vitest run -u", "npm test -- -u", "pnpm test -u", "go test ./... -update"},
		"format-go":      {"gofmt -l -w .", "go tool goimports -w ."},
		"format-python":  {"uvx ruff@0.9 format", "python -m black ."},
		"format-node":    {"yarn fmt"},
		"format-rust":    {"cargo fmt --all"},
		"format-c":       {"clang-format-14 -i a.c"},
		"dependencies":   {"go mod tidy", "pnpm add left-pad", "npm i -D left-pad", "cargo add log"},
		"install":        {"yarn", "npm install --no-audit", "uv sync"},
		"install-locked": {"npm ci", "uv sync --locked", "python -m pip install -e ."},
		"ci-wait":        {"gh run watch 12 --exit-status", "sleep 9; gh pr checks --watch | tail", "glab ci status --live"},
		"wait":           {"kubectl -n web wait --for=condition=Ready pod/a", "docker pull debian"},
		"": {
			"true", "echo go test", "sleep 5", "go testify", "gofmt -w . && go test", "go test; ./deploy", "cat README.md | go test", "echo a | grep -f README.md; go test",
			"for i in 1 2; do go test; done", "go test 'unclosed", "python x.py -m pytest", "python", "npm run loop", "kubectl wait -f job.yaml", "gh run watch && go test",
			"make deploy", "make test install", "make clean", "mvn deploy", "npm run lint:fix -w x", "npm test -w x -- -u", "npm run lint", "npm run build:deploy", "npm -w test run ship", "npm view test",
			"pnpm --filter test deploy", "turbo run build ship", "nx deploy test", "nx run test:ship", "nx run-many -t build ship", "nx affected", "golangci-lint run --fix",
		},
	} {
		for _, line := range lines {
			got := chosen(t, Config{}, shellSpec(dir, line))
			assert.Equal(t, kind, got.Kind, line)
			assert.Equal(t, kind != "", got.Matched, line)
		}
	}
	assert.Equal(t, "test", chosen(t, Config{}, task.Spec{ID: "t", Dir: dir, Argv: []string{"go", "test", "-run", "a; b"}}).Kind)
}

func TestReportsThatTheCommandNames(t *testing.T) {
	dir := repository(t, nil)
	// Those after the bar are only probably the job's.
	for line, want := range map[string]string{
		"pytest --junitxml=a.xml --html b.html --cov-report=xml:c.xml --cov-report=term": "a.xml b.html c.xml",
		"cd web && go test -coverprofile c.out >../log 2>/dev/null":                      "log web/c.out",
		"(cd web; ./train) 2>&1 | tee 'train log' >all":                                  "all train log",
		"./train 2>>errors | tee -a notes.md":                                            "| errors notes.md",
		"./generate >schema.go && go test":                                               "| schema.go",
		"sh -c './generate >schema.go; go test' >log":                                    "log | schema.go",
		"./train --html page.html >$OUT 2>~/err":                                         "",
		"echo x >src/a.go; go test":                                                      "",
		"pytest --html . --junitxml ..":                                                  "",
		"./train >log; while :; do cd x; done":                                           "",
	} {
		got := chosen(t, Config{}, shellSpec(dir, line))
		sure, unsure, _ := strings.Cut(want, "|")
		assert.ElementsMatch(t, strings.Fields(sure), strings.Fields(strings.Join(got.Writes, " ")), line)
		assert.ElementsMatch(t, strings.Fields(unsure), strings.Fields(strings.Join(got.MayWrite, " ")), line)
	}
}

func TestOnlyTheUserVouchesForAFile(t *testing.T) {
	for name, kind := range builtInKinds() {
		assert.Empty(t, kind.Writes, name)
		assert.False(t, kind.Check && len(kind.MayWrite) > 0, "%s: a job that changes files is no check", name)
	}
}

func TestAKindOfYourOwnCanBeACheck(t *testing.T) {
	user, err := Parse("config.yaml", []byte("kinds: {e2e: {check: true, match: ./e2e *, targets: 'e2e*'}}"))
	require.NoError(t, err)
	for line, kind := range map[string]string{"./e2e": "e2e", "pnpm -r e2e:web": "e2e", "go vet && ./e2e": "check"} {
		assert.Equal(t, task.Contract{Kind: kind, Matched: true, Check: true}, chosen(t, user, shellSpec(t.TempDir(), line)), line)
	}
	_, err = Parse("config.yaml", []byte("kinds: {e2e: {targets: '['}}"))
	assert.ErrorContains(t, err, "is no glob")
}

func TestWhoseKindWins(t *testing.T) {
	dir := repository(t, map[string]string{RepoFile: `
kinds:
  unit: {match: ["go test ./unit*", "./check *"], ignore: notes, no_workspace: false}
  loose: {match: "./patch *", no_workspace: true}
  wait: {max_age: 1h}
  none: {no_workspace: true}
`, "sub/x": ""})
	user, err := Parse("config.yaml", []byte("kinds:\n  mine: {match: ./check *, unless: '* --all', ignore: docs}\n  keyed: {match: ./ask, depends: doc}"))
	require.NoError(t, err)
	for line, kind := range map[string]string{
		"./check": "mine", "./check --all": "unit", "go test ./unit/a": "unit", "go test ./...": "test", "./patch": "loose", "docker pull a": "",
	} {
		assert.Equal(t, kind, chosen(t, user, shellSpec(dir, line)).Kind, line)
	}
	assert.Equal(t, []string{"../notes"}, chosen(t, user, shellSpec(dir+"/sub", "go test ./unit")).Ignore)

	_, err = user.ChooseKind(shellSpec(dir, "./ask"))
	require.ErrorContains(t, err, "matches kind keyed, which --kind none turns off")

	none := shellSpec(dir, "go test >log")
	none.Contract.Kind = "None"
	assert.Equal(t, task.Contract{Kind: task.NoKind}, chosen(t, user, none))

	for line, want := range map[string]task.Contract{
		"./patch >x": {}, "go test": {}, "gofmt -w .": {}, "docker pull a": {},
		"./check >x": {Kind: "mine", Matched: true, Ignore: []string{"docs"}},
	} {
		applying := shellSpec(dir, line)
		applying.Delivery.Apply = "true"
		assert.Equal(t, want, chosen(t, user, applying), line)
	}
}

func TestABrokenRepositoryFilePicksNothing(t *testing.T) {
	spec := shellSpec(repository(t, map[string]string{RepoFile: "kinds:\n  a: {mach: x}"}), "go test")
	assert.Equal(t, task.Contract{}, chosen(t, Config{}, spec))
	require.Len(t, Config{}.AboutKind(spec), 1)
	assert.Contains(t, Config{}.AboutKind(spec)[0], "unknown key")
	for text, want := range map[string]string{"match: ' '": "is empty", "matched: true": "did you mean match"} {
		_, err := Parse("config.yaml", []byte("kinds:\n  a:\n    "+text))
		assert.ErrorContains(t, err, want)
	}
}

func BenchmarkChooseKind(b *testing.B) {
	spec := shellSpec(repository(b, nil), "go test ./... | tail")
	for b.Loop() {
		_, err := Config{}.ChooseKind(spec)
		require.NoError(b, err)
	}
}

func TestAKindThatStillHasRewritesWorksAndSaysWhatToChange(t *testing.T) {
	const kinds = "kinds: {sql: {match: sqlfluff *, ignore: docs, rewrites: [{files: '*.sql', may_change: AS}]}}"
	own, err := Parse("config.yaml", []byte(kinds))
	require.NoError(t, err)
	dir := repository(t, map[string]string{RepoFile: kinds})
	for file, c := range map[string]Config{"config.yaml": own, RepoFile: {}} {
		spec, err := c.ChooseKind(shellSpec(dir, "sqlfluff fix"))
		require.NoError(t, err)
		assert.Equal(t, task.Contract{Kind: "sql", Matched: true, Ignore: []string{"docs"}}, spec.Contract)
		assert.Contains(t, strings.Join(c.AboutKind(spec), " "), "In "+file+", replace it with may_write")
		assert.Equal(t, "test", chosen(t, c, shellSpec(dir, "go test")).Kind)
	}
}

func TestMayWriteFollowsItsFile(t *testing.T) {
	dir := repository(t, map[string]string{RepoFile: "kinds: {sql: {match: sqlfluff *, may_write: '*.sql'}}", "api/x": ""})
	assert.Equal(t, []string{"../*.sql"}, chosen(t, Config{}, shellSpec(dir+"/api", "sqlfluff fix")).MayWrite)
}
