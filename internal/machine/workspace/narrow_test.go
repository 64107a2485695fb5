package workspace

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/cmdline"
)

// helpers are shell functions: put writes a file, and edit adds a line to each file.
const helpers = `put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "$2" >"$1"; }; edit() { for f; do echo >>"$f"; done; }
`

const rewritten = " was written (git ignores it)"

// narrowing is one check. Its shell lines run before the commit, while the job runs, and after its end.
type narrowing struct {
	name, command, before, during, after string
	// undo runs while the job runs too, after a reading, so that a tree with no watcher has seen the change.
	undo string
	// want lists the reasons, and note is a part of one of the notes.
	want []string
	note string
}

func (f *fixture) startCheck(line string) running {
	f.Helper()
	f.tick()
	return f.start(Scope{Narrow: new(cmdline.Read(list(line), true, f.dir)), IgnoreProse: true})
}

func checkNarrowing(t *testing.T, project, command string, env []string, cases []narrowing) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, helpers+"git init -q\n"+project+"\n"+c.before+commit)
			f.env = append(f.env, env...)
			job := f.startCheck(cmp.Or(c.command, command))
			f.tick()
			f.sh(helpers + c.during)
			if c.undo != "" {
				job.details(f.Rehash(t.Context(), Scope{Task: job.Task}))
				f.sh(c.undo)
			}
			job.end()
			f.tick()
			f.sh(helpers + c.after)
			const status = "git status --porcelain --ignored"
			before := f.sh(status)
			reading, err := f.Rehash(t.Context(), Scope{Task: job.Task})
			notes := strings.Join(inWords(reading.Notes), "\n")
			assert.Equal(t, c.want, job.details(reading, err), notes)
			assert.Contains(t, notes, c.note)
			assert.Equal(t, before, f.sh(status), "asking must write no file")
		})
	}
}

const goProject = `put go.mod 'module m\ngo 1.22'; put .gitignore '*_gen.go\ndist/'; put README.md hi; put web/api.ts ''
put auth/auth.go 'package auth\nimport _ "m/base"'; put auth/auth_test.go 'package auth'; put auth/testdata/f.json '{}'
put base/base.go 'package base'; put base/base_test.go 'package base'; put other/other.go 'package other'`

func goEnv(tb testing.TB) []string {
	tb.Helper()
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(tb, err)
	return list("GOCACHE=" + strings.TrimSpace(string(cache)))
}

func TestInputsOfGo(t *testing.T) {
	const embeds = `put base/e.go 'package base\nimport _ "embed"\n//go:embed dist/*.css\nvar css string'; put base/dist/a.css ''; put base/dist/b.css ''`
	test := func(code string) string { return "put auth/auth_test.go 'package auth\n" + code + "'" }
	other := list("other/other.go changed")
	checkNarrowing(t, goProject, "go test -run X -count=1 ./auth", goEnv(t), []narrowing{
		{name: "other files", during: "edit other/other.go base/base_test.go web/api.ts; put other/x_gen.go ''", note: "the inputs of ./auth (go list)"},
		{name: "inputs", during: "edit other/other.go base/base.go auth/testdata/f.json go.mod", want: list("auth/testdata/f.json changed", "base/base.go changed", "go.mod changed"), note: "not counted: other/other.go"},
		{name: "an input that was restored", during: "edit base/base.go other/other.go", undo: "git checkout -q .", want: list("base/base.go" + restored)},
		{name: "an import that was taken out", after: "put auth/auth.go 'package auth'; edit base/base.go", want: list("auth/auth.go changed")},
		{name: "a deleted source", before: "put base/two.go 'package base'", after: "rm base/two.go other/other.go", want: list("base/two.go was deleted")},
		{name: "build tags", command: "cd auth && CGO_ENABLED=0 go vet -tags x | tail", before: `put auth/x.go '//go:build x\npackage auth\nimport _ "m/other"'`, after: "edit other/other.go auth/testdata/f.json", want: other},
		{name: "a package that has left a wildcard's reach", command: "go vet ./...", after: "rm other/other.go; edit web/api.ts", want: list("other/other.go was deleted")},
		{name: "a build reads no test", command: "go build ./...", after: "edit auth/auth_test.go web/api.ts other/other.go", want: other},
		{name: "a generated file", before: "put base/x_gen.go 'package base'", during: "edit base/x_gen.go", want: list("base/x_gen.go" + rewritten)},
		{name: "a generated file that is gone", before: "put base/x_gen.go 'package base'", after: "rm base/x_gen.go", want: list("base/x_gen.go was deleted")},
		{name: "an embedded file", before: embeds, after: "put base/dist/new.css ''", want: list("base/dist/new.css" + rewritten)},
		{name: "an embedded file that is gone", before: embeds, after: "rm base/dist/b.css", want: list("base/dist" + rewritten)},
		{name: "prose that is mentioned elsewhere", before: `put other/other.go 'package other\nconst r = "README.md"'`, after: "edit README.md", note: "not counted: README.md"},
		{name: "a path that leads out", before: test(`const f = "../web/api.ts"`), after: "edit web/api.ts", want: list("web/api.ts changed"),
			note: "None of these is a known input of ./auth (go list), but auth/auth_test.go may read other files by a path."},
		{name: "a path in pieces", before: test(`var f = []string{"..", "web"}`), after: "edit other/other.go", want: other},
		{name: "a variable that leads out", command: "DATA=../web go test ./auth", before: test(`const v = "DATA"`), after: "edit other/other.go", want: other},
		{name: "a link that leads out", before: "ln -s ../../web/api.ts auth/testdata/api", after: "edit web/api.ts", want: list("web/api.ts changed")},
		{name: "a program", before: test(`import _ "os/exec"`), after: "edit other/other.go", want: other, note: "may start a program"},
		{name: "the reasons name the input", before: test(`import _ "os/exec"`), after: "edit other/other.go web/api.ts base/base.go", want: list("and 2 more files changed", "base/base.go changed")},
		{name: "another command", command: "go test ./auth && ./check", after: "edit other/other.go", want: other, note: "a command whose inputs are not known"},
		{name: "an unknown flag", command: "go test -exec ./run ./auth", after: "edit other/other.go", want: other, note: "not known, as go has an argument"},
		{name: "ignored code when the inputs are not known", command: "go test -exec ./run ./auth", during: "put web/dist/a.js ''", want: list("web/dist/a.js" + rewritten)},
		{name: "a missing module is not fetched", before: test(`import _ "example.invalid/x"`), after: "edit other/other.go", want: other, note: "cannot load"},
	})
}

// standIn puts a program named go first on the PATH. It counts its calls, and runs a shell line before the real one.
func (f *fixture) standIn(dir, line string) (calls func() int) {
	realGo, err := exec.LookPath("go")
	require.NoError(f, err)
	log := filepath.Join(f.dir, "../calls")
	require.NoError(f, os.MkdirAll(dir, 0o700))
	require.NoError(f, os.WriteFile(dir+"/go", []byte("#!/bin/sh\necho $1 >>'"+log+"'\n"+line+"\nexec '"+realGo+"' \"$@\"\n"), 0o700))
	f.env = append(f.env.With("PATH", dir+":"+f.env.Get("PATH")), goEnv(f)...)
	return func() int {
		data, _ := os.ReadFile(log)
		return strings.Count(string(data), "list")
	}
}

func TestTheToolchainIsAskedOnceForEachStateThatDiffers(t *testing.T) {
	f := newFixture(t, helpers+"git init -q\n"+goProject+commit)
	calls := f.standIn(t.TempDir(), "")
	first, second := f.startCheck("go test ./auth"), f.startCheck("go test ./auth")
	first.expect()
	require.Zero(t, calls())
	f.sh("echo >>other/other.go")
	first.expect()
	second.expect()
	require.Equal(t, 1, calls())
	f.restart()
	f.sh("echo >>base/base.go")
	second.expect("base/base.go changed")
	require.Equal(t, 2, calls())
}

func TestASlowToolchainLeavesEveryFileCountingUntilItAnswers(t *testing.T) {
	f := newFixture(t, helpers+"git init -q\n"+goProject+commit)
	f.standIn(t.TempDir(), "until [ -e ../go-on ]; do sleep 0.05; done")
	job := f.startCheck("go test ./auth")
	f.sh("echo >>other/other.go")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	reading, err := f.Rehash(ctx, Scope{Task: job.Task})
	require.Equal(t, list("other/other.go changed"), job.details(reading, err))
	require.Equal(t, list("The job's inputs are not known, as they were not listed in time."), inWords(reading.Notes))
	f.sh("touch ../go-on")
	job.expect()
}

func TestAnAnswerAboutFilesThatChangedMeanwhileIsNotUsed(t *testing.T) {
	f := newFixture(t, helpers+"git init -q\n"+goProject+commit)
	f.standIn(t.TempDir(), "grep -q base auth/auth.go && echo 'package auth' >auth/auth.go")
	job := f.startCheck("go test ./auth")
	f.sh("echo >>base/base.go")
	job.expect("auth/auth.go changed")
}

func TestNoProgramOfTheRepositoryIsRun(t *testing.T) {
	f := newFixture(t, helpers+"git init -q\n"+goProject+commit)
	calls := f.standIn(f.dir+"/dist", "")
	job := f.startCheck("go test ./auth")
	f.sh("echo >>other/other.go")
	job.expect("other/other.go changed")
	job.expectNotes("The job's inputs are not known, as go is a program of the repository.")
	require.Zero(t, calls())
}

const nodeProject = `put .gitignore 'dist/\nnode_modules/\ncoverage/\n*.gen.js'; put scripts/release.js ''; put package-lock.json '{}'
put package.json '{"workspaces": ["packages/*"], "scripts": {"test:app": "npm test -w @x/app"}}'
for p in app base other; do put packages/$p/index.js ''; put packages/$p/dist/index.js ''; put packages/$p/package.json '{"name": "@x/'$p'"}'; done
put packages/app/package.json '{"name": "@x/app", "dependencies": {"@x/base": "*"}, "scripts": {"test": "vitest run", "build": "tsup", "e2e": "./e2e"}}'`

func TestInputsOfNodeWorkspaces(t *testing.T) {
	test := func(code string) string { return "put packages/app/test/a.js '" + code + "'" }
	const editOther = "edit packages/other/index.js"
	other := list("packages/other/index.js changed")
	cases := []narrowing{
		{name: "a member's build", during: "edit packages/base/dist/index.js packages/other/dist/index.js", want: list("packages/base/dist/index.js" + rewritten)},
		{name: "a member's build that is gone", after: "rm -r packages/base/dist packages/other/dist", want: list("packages/base/dist was deleted")},
		{name: "a generated file", during: "put packages/app/a.gen.js ''", want: list("packages/app/a.gen.js" + rewritten)},
		{name: "reports and installed packages", during: "put packages/app/coverage/a.js ''; put packages/app/node_modules/a/a.js ''"},
		{name: "the job's own build", command: "npm run build -w @x/app", during: "edit packages/app/dist/index.js", note: "job's output: packages/app/dist/index.js"},
		{name: "the job's own generated file", command: "npm run build -w @x/app", during: "put packages/app/a.gen.js ''", want: list("the job probably wrote packages/app/a.gen.js")},
		{name: "a directory that is too large", before: "(cd packages/base/dist; seq 5001 | xargs touch)", after: editOther, note: "packages/base/dist/ is not checked"},
		{name: "settings", after: "edit package-lock.json; put .babelrc ''", want: list(".babelrc was added", "package-lock.json changed")},
		{name: "what the settings name", before: `put vitest.config.js 'export default {setupFiles: "./scripts/release.js"}'`, after: editOther + " scripts/release.js", want: list("scripts/release.js changed")},
		{name: "an import that is not declared", before: test(`import "@x/other/index.js"`), after: editOther, want: other},
		{name: "an import by a path", before: test(`import "../../other/index"`), after: editOther + " scripts/release.js", want: other},
		{name: "an import within the package", before: test(`import "../index.js"`), after: editOther},
		{name: "a path within the package", before: test(`read(__dirname, "../fixtures/a.json")`), after: editOther},
		{name: "a path with a computed name", before: test(`read(__dirname, "../../ot" + x)`), after: editOther, want: other, note: "by a path"},
		{name: "a path in pieces", before: test(`require(join("..", "..", x))`), after: editOther, want: other, note: "by a path"},
		{name: "an ignored file above", before: "put a.gen.js ''; " + test(`import "../../../a.gen"`), after: "edit a.gen.js", want: list("a.gen.js" + rewritten)},
		{name: "code that is only linted", command: "cd packages/app && eslint .", before: test(`require("child_process").exec("..")`), after: editOther},
		{name: "a dependency's tests are not run", before: `put packages/base/a.test.js 'import "child_process"'`, after: editOther},
		{name: "a path from the working directory", before: test(`readFileSync("../other/index.js")`), after: "edit scripts/release.js", want: list("scripts/release.js changed"), note: "by a path"},
		{name: "a program", before: test(`import "node:child_process"`), after: editOther, want: other, note: "may start a program"},
		{name: "an unknown script", command: "npm run e2e -w @x/app", after: editOther, want: other, note: "None of these is a known input of packages/app"},
	}
	for _, command := range list("npm test -w packages/app", "npm run test:app", "pnpm --filter app test", "pnpm -C packages/app run test", "yarn workspace @x/app test", "cd packages/app && npx eslint .") {
		cases = append(cases, narrowing{name: command, command: command, after: editOther + " scripts/release.js packages/base/index.js", want: list("packages/base/index.js changed")})
	}
	for _, command := range list("pnpm -r test", "pnpm --filter ...base test", "npm test -w @x/app --include-workspace-root", "turbo run test --filter app", "nx test app", "vitest run packages/app") {
		cases = append(cases, narrowing{name: command, command: command, after: editOther + " packages/base/dist/index.js", want: list("packages/base/dist/index.js"+rewritten, other[0])})
	}
	checkNarrowing(t, nodeProject, "npm test -w @x/app", nil, cases)
}

const pythonProject = `put .gitignore '*_pb2.py\ngen/'; put uv.lock ''; put tools/release.py ''
put pyproject.toml '[project]\nname = "all"\ndependencies = ["x-app", "x-other"]\n[tool.uv.workspace]\nmembers = ["libs/*"]'
for p in app base other; do put libs/$p/src/x_$p/__init__.py ''; put libs/$p/pyproject.toml '[project]\nname = "x-'$p'"'; done
echo 'dependencies = ["X_Base>=1"]' >>libs/app/pyproject.toml; put libs/app/tests/test_a.py 'from . import x'`

func TestInputsOfPythonWorkspaces(t *testing.T) {
	test := func(code string) string { return "put libs/app/tests/test_a.py '" + code + "'" }
	const editOther = "edit libs/other/src/x_other/__init__.py"
	other := list("libs/other/src/x_other/__init__.py changed")
	checkNarrowing(t, pythonProject, "uv run pytest -q libs/app/tests -k a", nil, []narrowing{
		{name: "other files", after: editOther + " tools/release.py", note: "the inputs of libs/app"},
		{name: "inputs", command: "cd libs/app && mypy .", after: editOther + " uv.lock libs/base/src/x_base/__init__.py", want: list("libs/base/src/x_base/__init__.py changed", "uv.lock changed")},
		{name: "a generated file", during: "put libs/base/a_pb2.py ''; put libs/other/a_pb2.py ''", want: list("libs/base/a_pb2.py" + rewritten)},
		{name: "the cache of generated files", before: "put libs/app/gen/a.py ''", during: "put libs/app/gen/__pycache__/a.pyc ''"},
		{name: "an import that is not declared", before: test("import x_other"), after: editOther, want: other},
		{name: "an import that ruff does not follow", command: "ruff check libs/app", before: "put libs/other/src/tool.py x; " + test("import tool"), after: editOther},
		{name: "an import by a conftest.py above", before: "put conftest.py 'from tools import release'", after: editOther + " tools/release.py", want: list("tools/release.py changed")},
		{name: "a plugin", before: "echo '[project.entry-points.pytest11]' >>libs/other/pyproject.toml", after: editOther, want: other},
		{name: "a path from the working directory", before: test(`open("libs/other/x")`), after: editOther, want: other},
		{name: "a path beside the file", before: test(`Path(__file__).parent / "x"`), after: editOther},
		{name: "a path above the file", before: test(`Path(__file__).parent.parent`), after: editOther, want: other, note: "by a path"},
		{name: "a program", before: test("import subprocess"), after: editOther, want: other, note: "may start a program"},
		{name: "a search path", command: "PYTHONPATH=tools pytest libs/app", after: editOther, want: other, note: "PYTHONPATH is set"},
		{name: "the whole workspace", command: "pytest --ignore libs/app", after: editOther, want: other},
	})
}
