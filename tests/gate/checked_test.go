package gate

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// wakingHome keeps every wake in one file.
func wakingHome(t *testing.T) *rig.Home {
	t.Helper()
	h := rig.New(t)
	h.Configure("wake:\n  command: " + rig.Sh(`cat >> '`+h.Path("wakes")+`'; echo acknowledged`))
	return h
}

// wakeOf returns the line about a task in the wakes so far.
func (u user) wakeOf(id task.ID) string {
	u.T.Helper()
	_, line, found := strings.Cut(u.Read(u.Path("wakes")), "- Task "+string(id))
	require.True(u.T, found, "there was no wake")
	line, _, _ = strings.Cut(line, "Read the result")
	return line
}

// neighbour returns a second repository, and the way to it from the user's directory.
func (u user) neighbour() (*rig.Home, string) {
	other := u.For(u.T)
	other.Repo(map[string]string{"code": "1"})
	return other, "../" + filepath.Base(other.Work)
}

// standIns puts programs on the PATH that wait at the latch, whatever their arguments.
func (u user) standIns(latch rig.Latch, names ...string) user {
	bin := u.For(u.T)
	for _, name := range names {
		bin.Write(name, "#!/bin/sh\n"+latch.Wait()+"\n")
	}
	u.Home = u.With("PATH=" + bin.Work + ":" + u.Env.Get("PATH"))
	return u
}

func TestTheWorkspaceIsTheTreeThatTheJobWorksIn(t *testing.T) {
	all := cases{}
	for _, line := range []string{"cd B && pytest", "make -C B test | tail -3", "go -C B test ./...", "npm --prefix B test", `cd "$PWD/B" && pytest`} {
		all[strings.ReplaceAll(line, "/", " ")] = func(u user) {
			u.Repo(map[string]string{"own": "1"})
			other, way := u.neighbour()
			latch := u.Latch()
			id := u.standIns(latch, "pytest", "make", "go", "npm").Run("--shell", "--", strings.ReplaceAll(line, "B", way))
			latch.Reached()
			u.Write("own", "2")
			other.Write("code", "2")
			latch.Open()
			done := u.Done(id)
			verdict(u.T, done, envelope.Advisory, "code changed")
			require.Len(u.T, done.Verdict.Checked, 1)
			assert.Equal(u.T, other.Work, done.Verdict.Checked[0].Subject)
			assert.Contains(u.T, done.Account(), "Checked: the files of "+filepath.Base(other.Work))
		}
	}
	all["an argument that names a file in another tree adds that tree"] = func(u user) {
		u.Repo(map[string]string{"own": "1"})
		other, way := u.neighbour()
		job := u.start("ls " + way + "/code")
		u.Write("own", "2")
		other.Write("new", "1")
		verdict(u.T, job.finish(), envelope.Advisory, way+"/new was added", "own changed")
	}
	all["a directory that only the shell knows is said to be unchecked"] = func(u user) {
		u.Repo(nil)
		other, way := u.neighbour()
		job := u.start(`cd "$(echo ` + way + `)" && ls`)
		other.Write("code", "2")
		job.finish()
		assert.Contains(u.T, u.Notice(job.id, task.NoticeResult).Text, "[partly checked]")
		assert.Contains(u.T, u.Must("show", string(job.id)).Stdout, "The directory that the job changes to may not be checked")
		assert.NotContains(u.T, u.wakeOf(job.id), "carry on")
	}
	all["the words name the tree that was checked"] = func(u user) {
		u.Repo(nil)
		other, way := u.neighbour()
		job := u.start("cd " + way + " && ls missing")
		job.finish()
		files := "the files of " + filepath.Base(other.Work) + " that git does not ignore"
		assert.Contains(u.T, u.Notice(job.id, task.NoticeResult).Text, "\nChecked: "+files+".\n")
		assert.Contains(u.T, u.wakeOf(job.id), "Nothing that counts has changed in "+files+", so the failure still stands.")
	}
	all.run(t, wakingHome(t))
}

func TestWhereNoFilesWereCheckedEveryoneIsToldSo(t *testing.T) {
	fixedMeanwhile := func(u user, flags ...string) {
		u.Write("code", "broken")
		latch := u.Latch()
		started := u.Must(append(append([]string{"run"}, flags...), "--shell", "--", latch.Wait()+"; exit 1")...)
		assert.Contains(u.T, started.Stderr, "No files are checked")
		id := task.ID(strings.TrimSpace(started.Stdout))
		u.Write("code", "fixed")
		latch.Open()
		u.Done(id)
		for _, text := range []string{u.Notice(id, task.NoticeResult).Text, u.wakeOf(id), u.Must("show", string(id)).Stdout} {
			assert.Contains(u.T, text, "No files were checked")
			assert.NotContains(u.T, text, "applicable")
			assert.NotContains(u.T, text, "still stands")
		}
		assert.Contains(u.T, u.Must("show", "--json", string(id)).Stdout, `"checked": []`)
	}
	cases{
		"outside git": func(u user) { fixedMeanwhile(u) },
		"in a Jujutsu workspace": func(u user) {
			u.Write(".jj/repo", "../../main/.jj/repo")
			fixedMeanwhile(u)
		},
		"with no workspace": func(u user) {
			u.Repo(nil)
			fixedMeanwhile(u, "--no-workspace")
		},
		"in a directory that git ignores": func(u user) {
			u.Repo(map[string]string{".gitignore": "scratch/\n", "scratch/code": "broken"})
			job := u.start("false", "--dir", "scratch")
			u.Write("scratch/code", "fixed")
			job.finish()
			assert.Regexp(u.T, `(?s)\[partly checked\].*\nscratch/ is not checked`, u.Notice(job.id, task.NoticeResult).Text)
			assert.NotContains(u.T, u.wakeOf(job.id), "still stands")
		},
		"before a process was adopted": func(u user) {
			u.Repo(nil)
			latch := u.Latch()
			process := u.Program("/bin/sh", "-c", latch.Wait())
			require.NoError(u.T, process.Start())
			latch.Reached()
			id := task.ID(strings.TrimSpace(u.Must("adopt", strconv.Itoa(process.Process.Pid)).Stdout))
			latch.Open()
			require.NoError(u.T, process.Wait())
			u.Done(id)
			assert.Contains(u.T, u.Notice(id, task.NoticeResult).Text, "The time before the job was adopted is not checked.")
		},
	}.run(t, wakingHome(t))
}

func TestAnApplyOverwritesNoEditThatGitIgnores(t *testing.T) {
	const write = `echo result >"$ROUSE_RESULT"`
	all := cases{}
	for name, c := range map[string]struct{ ignore, dir, apply, file string }{
		"an ignored file":                     {"notes.md", ".", `cp "$ROUSE_RESULT" notes.md`, "notes.md"},
		"a file in an ignored directory":      {"out/", ".", `cat "$ROUSE_RESULT" > out/notes.md`, "out/notes.md"},
		"a file outside the tree":             {"", ".", `cp "$ROUSE_RESULT" ~/notes.md`, "../user/notes.md"},
		"a script in an ignored directory":    {"out/", "out", "./save", "out/notes.md"},
		"a directory whose files are ignored": {"out/*", "out", "./save", "out/notes.md"},
	} {
		all[name] = func(u user) {
			u.Repo(map[string]string{".gitignore": c.ignore, "out/save": "#!/bin/sh\ncp \"$ROUSE_RESULT\" notes.md\n"})
			u.Write(c.file, "old")
			assert.Equal(u.T, task.ApplyApplied, u.start(write, "--dir", c.dir, "--apply", c.apply).finish().Apply.State, "with no edit")

			job := u.start(write, "--dir", c.dir, "--apply", c.apply)
			u.Write(c.file, "my edit")
			done := job.finish()
			assert.Equal(u.T, "my edit", u.Read(c.file))
			verdict(u.T, done, envelope.Advisory, c.file+" changed")

			u.Write(c.file, "a second edit")
			u.Starter("accept", string(job.id))
			assert.Equal(u.T, "a second edit", u.Read(c.file))
		}
	}
	all["a file that is made meanwhile"] = func(u user) {
		u.Repo(map[string]string{".gitignore": "notes.md"})
		job := u.start(write, "--apply", `cp "$ROUSE_RESULT" notes.md`)
		u.Write("notes.md", "mine")
		verdict(u.T, job.finish(), envelope.Advisory, "notes.md was added")
	}
	all["a directory with too many files to check"] = func(u user) {
		u.Repo(map[string]string{".gitignore": "out/"})
		u.Shell("mkdir out && cd out && touch $(seq 1001)")
		done := u.start(write, "--dir", "out", "--apply", "true").finish()
		verdict(u.T, done, envelope.Advisory, "out/ is not checked")
		assert.Equal(u.T, task.ApplyApplied, u.accept(done.ID).Apply.State)
	}
	all.run(t, rig.New(t))
}

func TestAClearCastsNoDoubtOnADeliveredResult(t *testing.T) {
	u := newUser(t, wakingHome(t))
	u.Repo(nil)
	id := u.start("false").finish().ID
	u.Must("session", "clear", u.session)
	shown := u.Must("show", string(id)).Stdout
	assert.Contains(t, shown, "the conversation was cleared")
	assert.NotContains(t, shown, "may no longer")
	assert.NotContains(t, shown, "[advisory]")

	u.Write("code", "fixed")
	assert.Contains(t, u.Must("show", string(id)).Stdout, "the failure may no longer hold")

	job := u.start(`echo result >"$ROUSE_RESULT"`, "--apply", appendResult)
	u.Must("session", "clear", u.session)
	done := job.finish()
	assert.True(t, done.AwaitsDecision())
	assert.Equal(t, task.WakeSkipped, done.Wake.State)
}

func TestADirectoryThatIsGoneIsSaidToBe(t *testing.T) {
	cases{
		"an agent's work tree is removed": func(u user) {
			u.Repo(map[string]string{"a": "1", "b": "1", "api/c": "1"})
			const tree = ".claude/worktrees/agent-a1b2"
			u.Shell("git worktree add -q -b fix-login " + tree)
			id := string(u.start("true", "--dir", tree+"/api").finish().ID)
			u.Shell("git worktree remove " + tree)
			shown := u.Must("show", id).Stdout
			assert.Contains(u.T, shown, "\nProject: "+filepath.Base(u.Work)+"/api (fix-login)\n")
			verdict(u.T, rig.JSON[task.Task](u.Home, "show", id), envelope.Advisory, "the directory is gone")
			rerun := u.Starter("rerun", id)
			assert.Contains(u.T, rerun.Stderr, "the directory is gone")
			assert.NotContains(u.T, rerun.Stderr, "--dir")
		},
		"the project is moved before an accept": func(u user) {
			project := u.For(u.T)
			project.Repo(map[string]string{"code": "1"})
			job := u.start(`echo result >"$ROUSE_RESULT"`, "--dir", project.Work, "--apply", appendResult)
			project.Write("code", "2")
			id := string(job.finish().ID)
			u.Shell("mv '" + project.Work + "' moved")
			for range 2 {
				accept := u.Starter("accept", id)
				assert.Contains(u.T, accept.Stdout+accept.Stderr, "the directory is gone")
				assert.NotContains(u.T, accept.Stdout+accept.Stderr, "starter: no such file")
			}
		},
	}.run(t, rig.New(t))
}
