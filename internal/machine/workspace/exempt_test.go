package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func (r running) expectNotes(want ...string) {
	r.Helper()
	reading, err := r.Rehash(r.Context(), Scope{Task: r.Task})
	require.NoError(r, err)
	require.Equal(r, want, inWords(reading.Notes))
}

func TestIgnoredFilesAreNamed(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{Ignore: list("docs", "*.txt")})
	job.expectNotes()
	f.sh("rm docs/x.md; git checkout -q docs; echo | tee notes.txt src/a.go")
	job.expect("src/a.go changed")
	job.expectNotes("Changed, and not counted: docs/x.md, notes.txt")
}

func TestAJobsWritesAreItsOutputUntilItEnds(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{Writes: list("**/*.go", "report.xml", "report.log"), Output: list("out", "unused")})
	f.sh("echo x >src/a.go; echo formatted >src/a.go; rm src/b.go; mkdir out; echo | tee report.xml report.log out/1")
	job.expect()
	job.end()
	f.tick()
	f.sh("echo >late.go")
	const wrote = "Taken as the job's output: out, report.log, report.xml, 2 files in src/"
	job.expect("late.go was added")
	job.expectNotes(wrote)

	f.restart()
	f.sh("rm late.go report.xml; touch src/a.go" + commit)
	job.expect()
	f.sh("echo one >src/a.go; echo two >src/b.go")
	job.expect("src/a.go changed", "src/b.go was added")
	job.expectNotes(wrote)
}

func TestFilesThatAJobMayWriteCountAndAreSaidToBeProbablyItsOwn(t *testing.T) {
	f := newFixture(t, project+"echo 'x = 0.5' | tee src/a.go src/gone.go src/late.go"+commit)
	job := f.start(Scope{MayWrite: list("**/*.go")})
	f.sh("echo 'x = 5.0' >src/a.go; echo >>src/b.go; touch src/new.go; rm src/gone.go; echo >notes.txt")
	job.end()
	f.tick()
	f.sh("echo >>src/late.go")
	for range 2 {
		job.expect("notes.txt changed", "src/gone.go was deleted", "src/late.go changed", "the job probably wrote src/a.go, src/b.go, src/new.go")
		job.expectNotes()
		f.restart()
	}
	f.sh("git checkout -q .; echo again >>src/b.go; rm src/new.go")
	job.expect("notes.txt"+restored, "src/a.go"+restored, "src/b.go changed", "src/gone.go"+restored, "src/new.go"+restored)
}

func TestTheEnvironmentMentionsProse(t *testing.T) {
	f := newFixture(t, project)
	f.env = append(f.env, "PROMPT=prompt.md", "LS_COLORS=*.md=01")
	job := f.start(Scope{IgnoreProse: true})
	f.sh("echo 1 | tee prompt.md README.md")
	job.expect("prompt.md was added")
}

// The journal of release 0.2.0 may have fields that are no longer read.
func TestAJournalWithRewritesOpens(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{})
	require.NoError(t, f.Close())
	journal, err := os.ReadFile(f.store.journal(job.Task))
	require.NoError(t, err)
	old := strings.Replace(string(journal), `"Parts":`, `"Rewrites":[{"Files":[{"Base":"/","Glob":"**/*.go"}],"MayChange":"x"}],"Unstaged":{"/a.go":7},"Parts":`, 1)
	require.NotEqual(t, string(journal), old)
	require.NoError(t, os.WriteFile(f.store.journal(job.Task), []byte(old), 0o600))
	f.Source = New(Options{StateDir: f.state})
	f.sh("echo >>src/a.go")
	job.expect("src/a.go changed")
}

func TestWhichFilesAreProse(t *testing.T) {
	for _, file := range list("README.md", "readme.rst", "LICENSE", "LICENSE-MIT", "CHANGES.txt", "PLAN.md", "docs/a/b.md", "doc/logo.svg", ".github/workflows/ci.yml", "renovate.json") {
		assert.True(t, isProse(file), file)
	}
	for _, file := range list("requirements.txt", "CMakeLists.txt", "LICENSE.go", "config.yml", "src/README.md", "testdata/a.md", "docs/testdata/a.md", "docs/conf.py", "docs/api.yaml", ".github/scripts/x.sh") {
		assert.False(t, isProse(file), file)
	}
}

func TestWhatMentionsProse(t *testing.T) {
	const (
		readme = "README.md"
		guide  = "docs/user/guide.md"
		ci     = ".github/workflows/ci.yml"
	)
	all := list(readme, "LICENSE", guide, ci)
	for _, c := range []struct {
		file, text string
		names      []string
	}{
		{"a_test.go", `os.ReadFile("../README.md")`, list(readme)},
		{"a_test.go", `read("readme.md")`, list(readme)},
		{"a_test.go", `read("README" + suffix, "LICENSE")`, list(readme, "LICENSE")},
		{"a_test.go", `filepath.Join(root, "docs")`, list(guide)},
		{"a_test.go", `filepath.Glob("docs/user/*")`, list(guide)},
		{"a_test.go", `filepath.Glob("docs/api/*.json")`, nil},
		{"a_test.go", `filepath.Ext(name) == ".md"`, list(readme, guide)},
		{"a_test.go", `fmt.Sprintf("%s.md", name)`, list(readme, guide)},
		{"a_test.go", `exec.Command("git", "ls-files")`, all},
		{"a_test.go", `docs := license.md5(other.md, metadata.MD{}, "x.yml")`, nil},
		{"a_test.go", `filepath.WalkDir(root, check)`, all},
		{"a.go", `filepath.WalkDir(uploads, check)`, nil},
		{"tests/links.py", `run(["lychee", "."])`, all},
		{"pytest.ini", "addopts = --markdown-docs", all},
		{"a.go", "//go:embed docs LICENSE", list("LICENSE", guide)},
		{"a.go", "//go:embed all:*", all},
		{"web/a.go", "//go:embed *", nil},
		{"a.go", "// See README.md.\r\n/*\r\nSee the LICENSE file, and docs/\r\n*/\r\n", nil},
		{"a.go", "/* a */ read(`README.md`)", list(readme)},
		{"a.go", `const help = "https://example.com/docs/user/guide.md"`, nil},
		{"src/lib.rs", `#![doc = include_str!("../README.md")]`, list(readme)},
		{"src/lib.rs", `/// let text = include_str!("../LICENSE");`, list("LICENSE")},
		{"src/lib.rs", `path.extension() == Some("md")`, list(readme, guide)},
		{"a.test.js", "glob('**/*.{md,txt}')", list(readme, guide)},
		{"a.test.js", `files.filter(f => /\.md$/.test(f))`, list(readme, guide)},
		{"a.test.js", "read(`.github/workflows/${name}`)", list(ci)},
		{"test_a.py", "# README.md\nPath(root).glob('README*')", list(readme)},
		{"test_a.py", "# README.md", nil},
		{"setup.cfg", "\ufeff[metadata]\nlong_description = file: README.md\n[tool:pytest]\ntestpaths = tests docs", list(guide)},
		{"pyproject.toml", "[project]\nreadme = \"README.md\"\n[tool.pytest.ini_options]\naddopts = \"-q\"", nil},
		{"pyproject.toml", "[tool.pytest.ini_options]\naddopts = \"--doctest-glob=*.md\"", list(readme, guide)},
		{"Cargo.toml", "[package]\ninclude = [\n\"LICENSE\",\n]\nreadme = \"README.md\"", nil},
		{"package.json", `{"files": ["docs"], "scripts": {"lint": "prettier *.md"}, "jest": {"roots": ["README.md"]}}`, list(readme)},
		{"docs/conf.py", `source_suffix = ".md"`, nil},
		{"tests/conf.py", `source_suffix = ".md"`, list(readme, guide)},
		{"setup.cfg", "[tool:pytest]\nflake8-ignore = docs/*.py ALL", nil},
		{"Makefile", "test:\n\t./doctest README.md", list(readme)},
	} {
		var names []string
		for _, file := range all {
			for _, m := range mentionsIn(c.file, []byte(c.text)) {
				if !m.Packaging && m.names(file) {
					names = append(names, file)
					break
				}
			}
		}
		assert.Equal(t, c.names, names, "%s: %s", c.file, c.text)
	}
}

func TestProseThatNothingMentionsIsLeftOut(t *testing.T) {
	const withProse = project + "echo >README.md; echo >src/README.md; echo README.md >.npmignore;"
	tests := Scope{IgnoreProse: true}
	for name, c := range map[string]changeCase{
		"unmentioned":               {setup: withProse, scope: tests, change: "echo 1 | tee README.md docs/x.md PLAN.md src/README.md", want: list("src/README.md changed")},
		"without the rule":          {setup: withProse, change: "echo 1 >README.md", want: list("README.md changed")},
		"a dropped ignore rule":     {setup: withProse + "echo >a.log", scope: tests, change: "echo >.gitignore", want: list("a.log was added")},
		"a linter's settings":       {setup: withProse + `echo '{"devDependencies": {"eslint": "9"}}' >package.json`, scope: tests, change: "echo >.eslintrc"},
		"a linter that a test runs": {setup: withProse + `echo 'require("mocha-eslint")' >a.test.js`, scope: tests, change: "echo >.eslintrc", want: list(".eslintrc was added")},
		"an editor's globs":         {setup: withProse + "echo '[*.md]' >src/.editorconfig", scope: tests, change: "echo 1 >README.md"},
		"in code":                   {setup: withProse + `echo 'read("README.md")' >src/c.go`, scope: tests, change: "echo 1 | tee README.md docs/x.md", want: list("README.md changed")},
		"in the command":            {setup: withProse, scope: Scope{IgnoreProse: true, Command: list("pytest", "docs")}, change: "echo 1 | tee README.md docs/x.md", want: list("docs/x.md changed")},
		"a name with a space":       {setup: withProse + `echo 'read("my plan.md")' >src/c.go`, scope: tests, change: "echo 1 | tee 'my plan.md' myplan.md", want: list("my plan.md was added")},
		"behind a link":             {setup: withProse + "ln -s ../README.md src/help", scope: tests, change: "echo 1 >README.md", want: list("README.md changed")},
		"beside code":               {setup: withProse + "echo >docs/x_test.go", scope: tests, change: "echo 1 >docs/x.md", want: list("docs/x.md changed")},
		"packaged and edited":       {setup: withProse + `printf '[project]\nreadme = "README.md"' >pyproject.toml`, scope: tests, change: "echo 1 >README.md"},
		"packaged and deleted":      {setup: withProse + `printf '[project]\nreadme = "README.md"' >pyproject.toml`, scope: tests, change: "rm README.md", want: list("README.md was deleted")},
		"too much to search":        {setup: withProse + "dd of=src/big.go bs=1 seek=70000000 count=0 </dev/null", scope: tests, change: "echo 1 >README.md", want: list("README.md changed")},
	} {
		t.Run(name, c.run)
	}
}

func TestANewMentionIsSeen(t *testing.T) {
	f := newFixture(t, project)
	first := f.start(Scope{IgnoreProse: true})
	f.sh("echo 1 >docs/x.md")
	first.expect()
	first.expectNotes("Changed, and not counted: docs/x.md")
	f.sh(`echo 'read("x.md")' >src/a.go`)
	second := f.start(Scope{IgnoreProse: true})
	f.sh("echo 2 >docs/x.md")
	second.expect("docs/x.md changed")
}

func TestAnInboxCostsOneScan(t *testing.T) {
	for _, watched := range []bool{true, false} {
		t.Run(fmt.Sprint("watched ", watched), func(t *testing.T) {
			f := newFixture(t, project)
			var jobs []running
			for i := range 40 {
				job := f.start(Scope{Output: list(fmt.Sprint("out", i%3))})
				job.end()
				job.expect()
				f.Release(job.Task)
				jobs = append(jobs, job)
			}
			f.sh("echo >src/a.go")
			f.restart()
			if !watched {
				f.stopWatching()
			}
			// Only a look at the files that began after this could see a later edit.
			since := time.Now()
			jobs[0].Since = since
			require.Equal(t, list("src/a.go changed"), jobs[0].details(f.Rehash(t.Context(), jobs[0].Scope)))
			require.NoError(t, os.WriteFile(filepath.Join(f.dir, "later"), nil, 0o600))
			var group errgroup.Group
			for _, job := range jobs {
				group.Go(func() error {
					reading, err := f.Rehash(t.Context(), Scope{Task: job.Task, Since: since})
					assert.Equal(t, list("src/a.go changed"), inWords(reading.Differences))
					return err
				})
			}
			require.NoError(t, group.Wait())
			jobs[1].expect("later was added", "src/a.go changed")
		})
	}
}

// stopWatching leaves the source as it is on a system with no watcher.
func (f *fixture) stopWatching() { require.NoError(f, f.pool.watcher.close()) }

func FuzzMentions(f *testing.F) {
	f.Add("a.go", "/* a */ //go:embed docs/{a,b}/*.md", "docs/a.md")
	f.Fuzz(func(t *testing.T, file, text, prose string) {
		for _, m := range mentionsIn(file, []byte(text)) {
			require.NotEmpty(t, m.Word)
			m.names(prose)
		}
	})
}
