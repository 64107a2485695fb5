package workspace

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func list(items ...string) []string { return items }

func TestTheRightFilesCount(t *testing.T) {
	const (
		secrets  = project + `printf '.env*\n*.env\n' >>.gitignore; echo A=1 | tee .env src/.env.local` + commit
		filtered = "git init -q; git config filter.up.clean 'tr a-z A-Z'; echo '*.go filter=up' >~/rules; ln -s rules ~/link; git config core.attributesFile '~/link'; echo a >a.go" +
			commit + "until [ -n \"$(find .git/index -newer a.go)\" ]; do touch .git/index; done"
		// On a file system that folds case, this is the same directory.
		folding = project + `ln -s "$PWD" "../WORK [1]" || :`
	)
	for name, c := range map[string]changeCase{
		"ignored .env files":     {setup: secrets, change: "echo A=2 | tee .env src/.env.local test.env", want: list(".env changed", "src/.env.local changed", "test.env was added")},
		"a venv named .env":      {setup: secrets + "rm .env; mkdir .env", change: "echo >.env/pyvenv.cfg"},
		"a .env in a build":      {setup: secrets + "mkdir build", change: "echo >build/.env"},
		"a work tree inside":     {setup: project + "git worktree add -q .claude/worktrees/a", change: "echo 1 | tee .claude/worktrees/a/src/a.go .claude/settings.json", want: list(".claude/settings.json was added")},
		"a new work tree":        {setup: project, change: "git worktree add -q w; echo 1 >w/src/a.go"},
		"no longer a work tree":  {setup: project + "git worktree add -q w; rm -r w/src w/docs", change: "rm w/.git", want: list("w/.gitignore was added")},
		"another's work tree":    {setup: project + "git init -q ../lib; (cd ../lib; echo >a" + commit + `git worktree add -q "$OLDPWD/lib")`, change: "echo 1 >lib/a", want: list("lib/a changed")},
		"linked attributes":      {setup: filtered, change: "touch a.go"},
		"a link to a file":       {setup: project + "echo 1 >../shared; ln -s ../shared .env", change: "echo 2 >../shared", want: list(".env changed")},
		"a link to a directory":  {setup: project + "mkdir -p ../lib/x; echo >../lib/x/a; ln -s ../../lib src/lib", change: "echo 2 | tee ../lib/x/a ../lib/b ../lib/b~", want: list("src/lib/b was added", "src/lib/x/a changed")},
		"a link to a repository": {setup: project + "git init -q ../lib; echo >../lib/a; ln -s ../lib lib", change: "git -C ../lib add a"},
		"a link to a build":      {setup: project + "mkdir build; echo >build/db; ln -s build/db db", change: "echo 2 >build/db"},
		"a link to output":       {setup: project + "mkdir ../runs; ln -s ../runs runs", scope: Scope{Output: list("runs/*.csv")}, change: "echo >../runs/a.csv"},
		"a link to a store":      {setup: project + "mkdir ../all; (cd ../all; touch $(seq 1001)); ln -s ../all all", change: "echo 1 >../all/1"},
		"watch a placeholder":    {setup: project + "mkdir data; printf '*\\n!.gitignore\\n' >data/.gitignore; touch data/a.csv" + commit, scope: Scope{Watch: list("data")}, change: "echo 1 >data/a.csv", want: list("data/a.csv changed")},
		"folded output":          {setup: folding, scope: Scope{Output: list("Out", "caf\u00e9/*.TXT")}, change: "mkdir out cafe\u0301; touch out/a cafe\u0301/a.txt"},
		"folded watch":           {setup: folding, scope: Scope{Watch: list("src/*.go")}, change: "touch src/c.GO", want: list("src/c.GO was added")},
	} {
		t.Run(name, c.run)
	}
}

func TestGitConfigFromTheEnvironment(t *testing.T) {
	f := newFixture(t, project+"echo '*.me' >~/ignored")
	f.env = append(f.env, "GIT_CONFIG_COUNT=3",
		"GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: made-up-token",
		"GIT_CONFIG_KEY_1=Safe.Directory", "GIT_CONFIG_VALUE_1=*",
		"GIT_CONFIG_KEY_2=core.excludesFile", "GIT_CONFIG_VALUE_2=~/ignored")
	f.wrapGit("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
	f.tick()
	job := f.start(Scope{})
	f.sh("touch a.me")
	job.expect()
	f.sh(": >~/ignored")
	job.expect("a.me was added")
	require.Empty(t, f.sh("grep -rl made-up-token ../state || :"))
}

func TestAnotherTasksOutputHidesOnlyUntrackedFiles(t *testing.T) {
	f := newFixture(t, project)
	tests := f.start(Scope{})
	formatter := f.start(Scope{Output: list("src")})
	f.sh("echo 1 | tee src/a.go src/report")
	tests.expect("src/a.go changed")
	formatter.expect()
}

func TestOutputIsNeverRead(t *testing.T) {
	f := newFixture(t, project+"mkdir old; touch old/kept")
	before := f.start(Scope{})
	before.end()
	job, beside := f.start(Scope{Output: list("out", "old", "src/*.bin")}), f.start(Scope{})
	f.sh("mkdir -p out/deep; for i in $(seq 100); do echo >out/deep/$i; echo >old/$i; echo >src/$i.bin; done")
	job.expect()
	beside.expect()
	require.EqualValues(t, 5, f.trackedJob(job.Task).trackers[0].tree.size.Load(), "the files of the project")

	// The same tree still serves the tasks for which those files count.
	job.end()
	later := f.start(Scope{Watch: list("out", "src", "old/kept")})
	later.end()
	job.expect()
	later.expect()
	f.sh("echo 1 | tee out/deep/1 src/1.bin")
	job.expect()
	later.expect("out/deep/1 changed", "src/1.bin changed")
	f.sh("rm -r out src/*.bin old/[0-9]*")
	job.expect()
	before.expect()
}

// The released format has neither .env files nor link targets, so they are not new.
func TestABaselineOfTheFirstFormat(t *testing.T) {
	f := newFixture(t, project+"echo .env >.git/info/exclude; ln -s ../lib lib")
	job := f.start(Scope{})
	require.NoError(t, f.Close())
	f.sh(`j=$(echo ../state/workspace/tasks/*.jsonl); sed 's/"Format":2/"Format":1/' "$j" >../j; mv ../j "$j"; echo >.env; mkdir ../lib; echo >../lib/a`)
	f.restart()
	job.expect()
	f.sh("echo >src/a.go")
	job.expect("src/a.go changed")
}

func TestAFileThatTheJobMayHaveReadIsNotForgotten(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{})
	f.sh("echo >src/during_test.go")
	job.end()
	f.tick()
	f.sh("echo >src/after_test.go")
	job.expect("src/after_test.go was added", "src/during_test.go was added")
	f.sh("rm src/*_test.go")
	f.restart()
	job.expect("src/during_test.go" + restored)
}
