//go:build trial

package trial

import (
	"path"
	"regexp"
	"strings"
)

// project is a directory that .ci/install-trial has fetched.
type project struct {
	name string
	// test is the command that its developers run.
	test string
	// built is what a build leaves, for a project that came with no .gitignore.
	built string
	// code lists the source, test and fixture files that are edited. So is every
	// file that has none of their extensions, and every example.
	source, tests, fixture string
	writers                []writer
}

// writer is a command that writes into the project, once prepare has given it work.
// manifest is a file other than source that both it and people write.
// slight is a shell line that changes what the code does, and keeps its words and operators.
type writer struct{ prepare, command, manifest, slight string }

var projects = []project{
	{name: "uuid", test: "go test ./...", source: "uuid.go", tests: "uuid_test.go", writers: []writer{
		{prepare: `sed -i 's/^\t//' uuid.go node.go`, command: "gofmt -w .", slight: `sed -i 's/(b1 << 4) | b2/(b2 << 4) | b1/' util.go`},
		{command: "go mod tidy", manifest: "go.mod"},
	}},
	{name: "godotenv", test: "go test ./...", source: "parser.go", tests: "godotenv_test.go", fixture: "fixtures/plain.env", writers: []writer{
		{command: "go test -coverprofile=cover.prof ./..."},
	}},
	{name: "go-humanize", test: "go test ./...", source: "bytes.go", tests: "bytes_test.go", writers: []writer{
		{command: "go test -v ./... 2>&1 | tee test-output"},
	}},
	{name: "pflag", test: "go test ./...", source: "flag.go", tests: "flag_test.go"},
	{name: "python-semver", test: "python3 -m pytest", source: "semver.py", tests: "test_semver.py", fixture: "conftest.py"},
	{name: "python-schema", test: "pytest --doctest-glob=README.rst", source: "schema.py", tests: "test_schema.py", writers: []writer{
		{command: "black schema.py", slight: `sed -i 's/_schema) - 0\.5/_schema) - 5.0/' schema.py`},
	}},
	{name: "six", test: "python3 -m pytest", source: "six.py", tests: "test_six.py", writers: []writer{
		{command: "pytest --junitxml=report.xml"},
		{command: "black .", slight: `sed -i 's/\[self.name + "." + fullname\] = /[fullname + "." + self.name] = /' six.py`},
	}},
	{name: "minimist", test: "npm run tests-only", source: "index.js", tests: "test/parse.js", writers: []writer{
		{command: "npx prettier --write index.js", slight: `sed -i 's/keys.length - 1/1 - keys.length/' index.js`},
		{prepare: "npm pkg delete devDependencies scripts", command: "npm install --offline --no-audit", manifest: "package.json"},
		{prepare: `mkdir -p ../extra; echo '{"name":"extra","version":"1.0.0"}' >../extra/package.json`, command: "npm install --offline --no-audit ../extra", manifest: "package.json"},
	}},
	{name: "shell-quote", test: "npm run tests-only", source: "parse.js", tests: "test/parse.js"},
	{name: "rust-strsim", test: "cargo test --offline", source: "src/lib.rs", tests: "tests/lib.rs", writers: []writer{
		{command: "cargo fmt", slight: `sed -i 's/matches - transpositions/transpositions - matches/' src/lib.rs`},
		{prepare: "cargo new -q --lib --vcs none ../helper", command: "cargo add --offline --path ../helper", manifest: "Cargo.toml"},
	}},
	{name: "cjson", test: "make test", built: "/cJSON_test", source: "cJSON.c", tests: "test.c", writers: []writer{
		{command: "clang-format -i cJSON.c cJSON.h test.c", slight: `sed -i 's/needed <= p->length/p->length <= needed/' cJSON.c`},
	}},
	{name: "jsmn", test: "make test", built: "/test/test_*", source: "jsmn.h", tests: "test/tests.c"},
}

// The sorts of edit. The oracle, and not this list, says whether an edit matters.
const (
	undisturbed = "nothing is edited"
	inSource    = "source, tests and fixtures"
	afterTheEnd = "source, after the job's end"
	prose       = "prose"
	config      = "configuration and CI"
	example     = "examples and benchmarks"
	ownWrites   = "the job's own writes"
	// amongWrites is an edit to a file of the sort that the job writes.
	amongWrites = "source or a manifest, while a job that writes runs"
	slightEdit  = "a slight edit, while a formatter runs"
)

var sorts = []string{undisturbed, inSource, afterTheEnd, prose, config, example, ownWrites, amongWrites, slightEdit}

var (
	proseFile = regexp.MustCompile(`(?i)\.(md|markdown|rst|svg)$|^(LICEN[CS]E|CHANGES|CONTRIBUTORS)`)
	// A package archive has these, and its repository does not.
	generatedFile = regexp.MustCompile(`^(PKG-INFO|Cargo\.toml\.orig|\.cargo_vcs_info\.json)$`)
	exampleFile   = regexp.MustCompile(`^(examples?|benches)/`)
)

// sortOf says how an edit to a file is counted, or "" for one that is not made.
// Every file at the root, in the docs and in .github is edited, unless it is more source.
func (p project) sortOf(file string) string {
	top, _, nested := strings.Cut(file, "/")
	switch {
	case file == p.source || file == p.tests || file == p.fixture:
		return inSource
	case exampleFile.MatchString(file):
		return example
	case generatedFile.MatchString(file), nested && top != "docs" && top != "documentation" && top != ".github":
		return ""
	case proseFile.MatchString(file):
		return prose
	case !nested && file != "setup.py" && (path.Ext(file) == path.Ext(p.source) || path.Ext(file) == ".h"):
		return ""
	}
	return config
}
