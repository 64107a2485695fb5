package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

func TestWhatCountsAsAChange(t *testing.T) {
	const (
		submodule = project + `git init -q ../sub; (cd ../sub; echo s >s.c; echo '*.o' >.gitignore` + commit + `); git submodule -q add ../sub lib` + commit
		// The index vouches only for files that are older than it.
		indexed = "\nuntil [ -n \"$(find .git/index -newer src/a.go)\" ]; do touch .git/index; done\n"
		oneFile = "mkdir src; printf 'a\\r\\nb\\r\\n' >src/a.go" + commit + indexed
	)
	for name, c := range map[string]changeCase{
		"nothing":              {setup: project},
		"edit, add and delete": {setup: project, change: "echo 1 >src/a.go; rm src/b.go; mkdir -p n/m; echo >n/m/c", want: list("n/m/c was added", "src/a.go changed", "src/b.go was deleted")},
		"a committed break":    {setup: project, change: "echo 1 >src/a.go" + commit, want: list("src/a.go changed")},
		"an untracked file":    {setup: project, change: "echo 1 >notes.txt", want: list("notes.txt changed")},
		"same size and mtime":  {setup: project + indexed, change: "cp -p src/a.go ../t; echo eno >src/a.go; touch -r ../t src/a.go", want: list("src/a.go changed")},
		"mode":                 {setup: project + "git config core.fileMode false", change: "chmod +x src/a.go; chmod g+w src/b.go", want: list("src/a.go changed")},
		"symlink":              {setup: project + "ln -s src/a.go l" + commit, change: "ln -sf src/b.go l", want: list("l changed")},
		"file to directory":    {setup: project, change: "rm notes.txt; mkdir notes.txt; echo >notes.txt/x", want: list("notes.txt was deleted", "notes.txt/x was added")},
		"directory to file":    {setup: project, change: "rm -r docs; echo >docs", want: list("docs was added", "docs/x.md was deleted")},
		"directory renamed":    {setup: project, change: "mv docs d", want: list("d/x.md was added", "docs/x.md was deleted")},
		"same bytes committed": {setup: project, change: commit + "git checkout -qb other"},
		"touch":                {setup: project + indexed, change: "touch src/a.go notes.txt"},
		"pipes, empty dirs":    {setup: project, change: "mkfifo pipe; mkdir empty"},
		"droppings":            {setup: project, change: "mkdir -p src/__pycache__ node_modules/.cache; touch .coverage src/__pycache__/a node_modules/.cache/b src/.a.go.swp src/a.go~"},
		"a tracked dropping":   {setup: project + "echo >.coverage" + commit, change: "echo 1 >.coverage", want: list(".coverage changed")},
		"ignored":              {setup: project, change: "mkdir build; touch build/x src/y.log"},
		"tracked and ignored":  {setup: project + "mkdir build; echo >build/k; git add -f build/k", change: "echo 1 >build/k; echo >build/new", want: list("build/k changed")},
		"nested ignores":       {setup: project + `printf '!keep.log\n*.tmp\n' >src/.gitignore`, change: "touch src/keep.log src/x.tmp docs/x.tmp", want: list("docs/x.tmp was added", "src/keep.log was added")},
		"only ignored inside":  {setup: project + "mkdir logs; touch logs/a.log", change: "touch logs/b", want: list("logs/b was added")},
		"global ignores":       {setup: project + "mkdir -p ~/.config/git; echo '*.me' >~/.config/git/ignore", change: "touch a.me"},
		"global rule dropped":  {setup: project + "echo '*.me' >~/ig; git config --global core.excludesFile '~/ig'; touch a.me", change: ": >~/ig", want: list("a.me was added")},
		"exclude dropped":      {setup: project + "echo x >.git/info/exclude; touch x", change: ": >.git/info/exclude", want: list("x was added")},
		"forced into index":    {setup: project + "touch a.log", change: "git add -f a.log", want: list("a.log was added")},
		"since ignored":        {setup: project, change: "echo src >.git/info/exclude; git rm -qr --cached src; echo 1 >src/b.go", want: list("src/b.go changed")},
		"no commit":            {setup: "git init -q; echo >a", change: "echo 1 >a", want: list("a changed")},
		"from a subdirectory":  {setup: project, scope: Scope{Dir: "src"}, change: "echo >docs/x.md", want: list("docs/x.md changed")},
		"submodule":            {setup: submodule, change: "echo 1 >lib/s.c; touch lib/s.o lib/s.log", want: list("lib/s.c changed", "lib/s.log was added")},
		"submodule not there":  {setup: submodule + "git submodule -q deinit lib", change: "git submodule -q update --init", want: list("lib/.gitignore was added", "lib/s.c was added")},
		"nested repository":    {setup: project + "git init -q in; echo '*.o' >in/.gitignore; echo >in/a", change: "echo 1 >in/a; touch in/a.o; git -C in add a", want: list("in/a changed")},
		"linked work tree":     {setup: project + "git worktree add -q ../w; echo x >.git/info/exclude", scope: Scope{Dir: "../w"}, change: "echo >src/a.go; touch ../w/x; echo >../w/src/b.go", want: list("src/b.go changed")},
		"merge in progress": {
			setup:  project + "git checkout -qb b; echo b >src/a.go" + commit + "git checkout -q main; echo m >src/a.go" + commit + "git merge b || :",
			change: "echo both >src/a.go; git add src", want: list("src/a.go changed"),
		},
		"odd names": {
			setup: project + `echo >"$(printf 'a\nb')"` + commit, change: `echo 1 >"$(printf 'a\nb')"; touch ./-n ':(top)x' ':!y.log' '*' "$(printf '\033x')" 日本`,
			want: list(`"\x1bx" was added`, `"a\nb" changed`, "* was added", "-n was added", ":(top)x was added", "日本 was added"),
		},
		"SHA-256":       {setup: "git init -q --object-format=sha256;" + oneFile, change: "touch src/a.go"},
		"autocrlf":      {setup: "git init -q; git config core.autocrlf true;" + oneFile, change: "touch src/a.go"},
		"CRLF to LF":    {setup: "git init -q; git config core.autocrlf true;" + oneFile, change: `printf 'a\nb\n' >src/a.go`, want: list("src/a.go changed")},
		"clean filter":  {setup: "git init -q; git config filter.up.clean 'tr a-z A-Z'; echo '*.go filter=up' >.gitattributes;" + oneFile, change: "touch src/a.go"},
		"watch narrows": {setup: project, scope: Scope{Watch: list("src/")}, change: "echo >docs/x.md; touch src/x.log src/c", want: list("src/c was added")},
		"watch forms":   {setup: project, scope: Scope{Dir: "src", Watch: list("./a.go", "../docs/**")}, change: "echo | tee src/*.go docs/x.md", want: list("docs/x.md changed", "src/a.go changed")},
		"watch brackets": {
			setup: project + "mkdir -p 'app/[id]' app/i; touch 'app/[id]/p.tsx' app/i/p.tsx", scope: Scope{Watch: list("app/[id]/p.tsx")},
			change: "echo | tee app/*/p.tsx", want: list("app/[id]/p.tsx changed"),
		},
		"watch ignored":     {setup: project + "mkdir build; touch a.log build/x.csv .coverage", scope: Scope{Watch: list("a.log", "build/*.csv", ".coverage")}, change: "echo | tee a.log b.log build/y.csv build/z .coverage", want: list(".coverage changed", "a.log changed", "build/y.csv was added")},
		"watch a link":      {setup: project + "ln -s docs/x.md l", scope: Scope{Watch: list("l")}, change: "echo >docs/x.md; ln -sf src l", want: list("docs/x.md changed", "l changed")},
		"watch beyond root": {setup: project + "mkdir ../lib; echo >../lib/a", scope: Scope{Watch: list("../lib/**")}, change: "echo 1 >../lib/a", want: list("../lib/a changed")},
		"watch with no git": {setup: "mkdir -p a/b; touch a/b/x.py y.txt", scope: Scope{Watch: list("**/*.py")}, change: "mkdir c; echo | tee a/b/x.py y.txt c/z.py", want: list("a/b/x.py changed", "c/z.py was added")},
		"watched dir gone":  {setup: "mkdir a; touch a/x", scope: Scope{Watch: list("a")}, change: "rm -r a", want: list("a/x was deleted")},
		"output":            {setup: project, scope: Scope{Output: list("out", "docs/*.md", "[x].json")}, change: "mkdir out; echo | tee out/r docs/x.md '[x].json' outer", want: list("outer was added")},
	} {
		t.Run(name, c.run)
	}
}

// changeCase is a change made after a job's end, and the reasons that it must give.
type changeCase struct {
	setup, change string
	scope         Scope
	want          []string
}

func (c changeCase) run(t *testing.T) {
	t.Parallel()
	f := newFixture(t, c.setup)
	f.tick()
	tracked, stored := f.start(c.scope), f.start(c.scope)
	tracked.end()
	stored.end()
	tracked.expect()
	stored.expect()
	f.sh(c.change)
	tracked.expect(c.want...)
	f.restart()
	stored.expect(c.want...)
}

func TestAbsoluteWatch(t *testing.T) {
	f := newFixture(t, project+"ln -s \"$PWD\" ../alias")
	job := f.start(Scope{Watch: []string{filepath.Dir(f.dir) + "/alias/src/*.go", f.dir + "/notes.txt"}})
	f.sh("echo | tee src/a.go notes.txt docs/x.md")
	job.expect("notes.txt changed", "src/a.go changed")
}

func TestBadScopes(t *testing.T) {
	f := newFixture(t, project)
	for want, scope := range map[string]Scope{
		"matches no file":   {Watch: []string{"src", "*.rs"}},
		"is not a valid":    {Watch: []string{"src/[a"}},
		`--output "{a" is`:  {Output: []string{"{a"}},
		`"" names no file`:  {Watch: []string{""}},
		`"../none" matches`: {Watch: []string{"../none"}},
	} {
		_, err := f.Snapshot(t.Context(), f.scope(scope))
		require.ErrorAs(t, err, new(*task.RefusedError))
		require.ErrorContains(t, err, want)
	}
	require.Empty(t, f.sh("find ../state -type f"))
	_, err := f.Snapshot(t.Context(), Scope{Task: "../x", Dir: f.dir})
	require.ErrorContains(t, err, "not a task ID")
}

func TestOnlyNoRepositoryIsAbsent(t *testing.T) {
	f := newFixture(t, "mkdir plain broken; git init -q repo; git init -q bad; echo junk >bad/.git/index; echo 'gitdir: /none' >broken/.git")
	for dir, isAbsent := range map[string]bool{"plain": true, "repo/.git": true, "broken": false, "bad": false, "none": false} {
		_, err := f.Snapshot(t.Context(), f.scope(Scope{Dir: dir}))
		require.Error(t, err, dir)
		require.Equal(t, isAbsent, errors.Is(err, task.ErrAbsent), "%s: %v", dir, err)
	}
	f.env = f.env.With("PATH", f.dir)
	_, err := f.Snapshot(t.Context(), f.scope(Scope{Dir: "repo"}))
	require.ErrorContains(t, err, "install git")
}

func TestDubiousOwnershipIsAnError(t *testing.T) {
	f := newFixture(t, project)
	f.wrapGit("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
	_, err := f.Snapshot(t.Context(), f.scope(Scope{}))
	require.ErrorContains(t, err, "safe.directory")
}

// wrapGit runs a line of shell before each git command.
func (f *fixture) wrapGit(line string) {
	f.sh(`mkdir ~/bin; printf '#!/bin/sh\n%s\nexec %s "$@"\n' '` + line + `' "$(command -v git)" >~/bin/git; chmod +x ~/bin/git`)
	f.env = f.env.With("PATH", f.env.Get("HOME")+"/bin:"+f.env.Get("PATH"))
}

func TestUnreadableFilesGiveDoubt(t *testing.T) {
	f := newFixture(t, project)
	job, narrow := f.start(Scope{}), f.start(Scope{Watch: []string{"src"}})
	// Root can read any mode, but nobody can open a path this long.
	f.sh(`cd docs; n=$(printf %0250d 0); mkdir t; for i in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17; do mkdir u; mv t u/$n; mv u t; done`)
	reading, err := f.Rehash(t.Context(), job.Scope)
	require.NoError(t, err)
	require.Contains(t, reading.Doubt, "cannot read docs/t/")
	narrow.expect()
	f.sh("rm -r docs/t")
	job.expect()
}

func TestRepositoryIsLeftAloneAndRunsNothing(t *testing.T) {
	f := newFixture(t, project+`git init -q ../sub; (cd ../sub; echo s >s.c`+commit+`); git submodule -q add ../sub lib`+commit+`
		git init -q ../other; printf '#!/bin/sh\ntouch ~/ran\n' >~/hook; chmod +x ~/hook
		for r in . lib; do
			echo '* filter=x diff=x' >$r/.gitattributes; hooks=$(git -C $r rev-parse --absolute-git-dir)/hooks; mkdir -p "$hooks"; cp ~/hook "$hooks/post-index-change"
			for k in core.fsmonitor core.pager pager.config pager.ls-files filter.x.clean filter.x.process diff.x.textconv; do git -C $r config $k ~/hook; done
		done; touch .git/index.lock`)
	const inventory = "find .git -exec ls -ldi {} + | sort; find .git -type f -exec cksum {} + | sort; find .git -newer ../probe"
	f.tick()
	before, home := f.sh(inventory), f.env.Get("HOME")
	f.env = append(f.env, "GIT_DIR="+home+"/other/.git", "GIT_INDEX_FILE="+home+"/none", "GIT_WORK_TREE="+home, "GIT_TRACE="+home+"/ran")
	job := f.start(Scope{})
	f.sh("echo 1 | tee src/a.go lib/s.c")
	job.expect("lib/s.c changed", "src/a.go changed")
	_, err := Branch(t.Context(), f.dir, f.env)
	require.NoError(t, err)
	require.NoFileExists(t, home+"/ran")
	require.Equal(t, before, f.sh(inventory))
}

func TestStateDirectoryInsideTheTree(t *testing.T) {
	f := newFixture(t, project)
	f.state = filepath.Join(f.dir, "src/state")
	f.restart()
	job := f.start(Scope{})
	f.sh("echo >src/state/log; git add -A")
	job.expect()
}

func TestHugeFileIsNotRead(t *testing.T) {
	f := newFixture(t, project+"touch model")
	require.NoError(t, os.Truncate(filepath.Join(f.dir, "model"), 2<<30))
	f.tick()
	job := f.start(Scope{})
	job.expect()
	f.sh("printf x | dd of=model conv=notrunc")
	job.expect("model was written, and is too large to compare")
}

func TestOutputOfOverlappingTasks(t *testing.T) {
	f := newFixture(t, project)
	f.start(Scope{Output: []string{"before"}}).end()
	first := f.start(Scope{Output: []string{"first"}})
	second := f.start(Scope{Dir: "src", Output: []string{"second"}})
	first.end()
	f.start(Scope{Output: []string{"after"}})
	f.sh("touch before first src/second after")
	f.restart()
	second.expect("before was added")
	require.NoError(t, f.Forget(second.Task))
	first.expect("after was added", "before was added")
}

func TestBaselinesAreSharedAndForgotten(t *testing.T) {
	f := newFixture(t, project)
	f.tick()
	jobs := make([]Scope, 50)
	var group errgroup.Group
	for i := range jobs {
		jobs[i] = f.scope(Scope{})
		group.Go(func() error { _, err := f.Snapshot(t.Context(), jobs[i]); return err })
	}
	require.NoError(t, group.Wait())
	manifests, err := os.ReadDir(filepath.Join(f.state, "workspace/manifests"))
	require.NoError(t, err)
	require.Len(t, manifests, 1)

	last := f.start(Scope{})
	f.sh("echo >src/a.go")
	for _, scope := range jobs {
		require.NoError(t, f.Forget(scope.Task))
	}
	f.restart()
	again, err := f.Snapshot(t.Context(), last.Scope)
	require.NoError(t, err)
	require.Equal(t, last.baseline, again)
	last.expect("src/a.go changed")

	f.sh("echo | tee -a ../state/workspace/manifests/*")
	f.restart()
	_, err = f.Rehash(t.Context(), last.Scope)
	require.ErrorIs(t, err, errDamaged)
	require.NoError(t, f.Forget(last.Task))
	require.NoError(t, f.Forget(last.Task))
	require.Empty(t, f.sh("find ../state -type f"))
	_, err = f.Rehash(t.Context(), last.Scope)
	require.ErrorContains(t, err, "cannot read the baseline")
}

func TestRehashReturnsWhileGitHangs(t *testing.T) {
	f := newFixture(t, project)
	home := f.env.Get("HOME")
	f.wrapGit("[ -e ~/hang ] && touch ~/hung && sleep 600")
	job := f.start(Scope{})
	f.sh("touch new ~/hang")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var group errgroup.Group
	group.Go(func() error { _, err := f.Rehash(ctx, job.Scope); return err })
	require.Eventually(t, func() bool { return !missing(home + "/hung") }, time.Minute, time.Millisecond)
	job.end()
	cancel()
	require.ErrorIs(t, group.Wait(), context.Canceled)
}

func TestBranch(t *testing.T) {
	f := newFixture(t, "git init -q; mkdir src; touch src/a")
	after := func(script string) envelope.Reading {
		f.sh(script)
		reading, err := Branch(t.Context(), f.dir+"/src", f.env)
		require.NoError(t, err)
		return reading
	}
	unborn := after("")
	require.Equal(t, "main", unborn.Label)
	require.Equal(t, unborn, after(commit))
	require.NotEqual(t, unborn.Digest, after("git checkout -qb fix/x").Digest)
	require.Equal(t, "detached at "+f.sh("git rev-parse HEAD")[:7], after("git checkout -q --detach").Label)
	_, err := Branch(t.Context(), f.state, f.env)
	require.ErrorIs(t, err, task.ErrAbsent)
}

func FuzzParsers(f *testing.F) {
	f.Add(string(encodeEdits(map[string]entry{"a\xff": {kind: regular}})))
	f.Fuzz(func(t *testing.T, input string) {
		edits, again := map[string]entry{}, map[string]entry{}
		_ = decode([]byte(input), func(dir string, f file) { edits[path.Clean("/" + join(dir, f.name))[1:]] = f.entry })
		require.NoError(t, decode(encodeEdits(edits), func(dir string, f file) { again[join(dir, f.name)] = f.entry }))
		require.Equal(t, edits, again)
		data, err := json.Marshal(text(input))
		require.NoError(t, err)
		var back text
		require.NoError(t, json.Unmarshal(data, &back))
		require.Equal(t, text(input), back)
	})
}
