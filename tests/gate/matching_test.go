package gate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// startAs starts a command whose program is a stand-in that runs a line, and
// then waits. It returns what `run` remarked too.
func (u user) startAs(command, line string, flags ...string) (running, string) {
	u.T.Helper()
	latch, argv := u.Latch(), strings.Fields(command)
	bin := u.Work + "-bin"
	u.Write(bin+"/"+argv[0], "#!/bin/sh\n"+line+"\n"+latch.Wait())
	started := u.With("PATH=" + bin + ":" + u.Env.Get("PATH")).Must(append(append(append([]string{"run"}, flags...), "--"), argv...)...)
	latch.Reached()
	return running{u, task.ID(strings.TrimSpace(started.Stdout)), latch}, started.Stderr
}

func TestKindsApplyThemselves(t *testing.T) {
	h := rig.New(t)
	h.Configure("kinds:\n  mine: {match: check *, ignore: docs}")
	edited := func(u user, command, edit string, flags ...string) (task.Task, string) {
		u.Repo(project)
		job, said := u.startAs(command, "true", flags...)
		u.Shell(edit)
		return job.finish(), said
	}
	const editProse = "echo x >docs/guide.md"
	cases{
		"a test ignores prose, and says so": func(u user) {
			done, said := edited(u, "pytest -x", editProse)
			verdict(u.T, done, envelope.Applicable)
			assert.Contains(u.T, said, "Kind test, from the command")
			assert.Contains(u.T, u.Notice(done.ID, task.NoticeResult).Text, "Changed, and not counted: docs/guide.md")
		},
		"but not prose that its command names": func(u user) {
			done, _ := edited(u, "pytest docs", editProse)
			verdict(u.T, done, envelope.Advisory, "docs/guide.md changed")
		},
		"or that is watched": func(u user) {
			done, _ := edited(u, "pytest", editProse, "--watch", "docs")
			verdict(u.T, done, envelope.Advisory, "docs/guide.md changed")
		},
		"none": func(u user) {
			done, said := edited(u, "pytest", editProse, "--kind", "none")
			verdict(u.T, done, envelope.Advisory, "docs/guide.md changed")
			assert.NotContains(u.T, said, "from the command")
		},
		"ignore": func(u user) {
			done, _ := edited(u, "build", editProse, "--ignore", "docs/*.md")
			verdict(u.T, done, envelope.Applicable)
		},
		"a wait": func(u user) {
			done, _ := edited(u, "gh run watch 7", "echo x >src/auth.go")
			verdict(u.T, done, envelope.Applicable)
			assert.Contains(u.T, u.Notice(done.ID, task.NoticeResult).Text, "Local files were not checked")
		},
		"an apply does not rest on the prose rule": func(u user) {
			done, _ := edited(u, "pytest", editProse, "--kind", "test", "--apply", "touch applied")
			verdict(u.T, done, envelope.Advisory, "docs/guide.md changed")
		},
		"a repository cannot weaken an apply": func(u user) {
			u.Write(".rouse.yaml", "kinds:\n  all: {match: '*', ignore: .}\n")
			done, _ := edited(u, "build", "echo x >src/auth.go", "--apply", "touch applied")
			verdict(u.T, done, envelope.Advisory, "src/auth.go changed")
			assert.False(u.T, u.Exists("applied"))
		},
		"the user's config can": func(u user) {
			done, _ := edited(u, "check", editProse, "--apply", "touch applied")
			verdict(u.T, done, envelope.Applicable)
			assert.True(u.T, u.Exists("applied"))
		},
		"a formatter's writes are its output, and a later edit counts": func(u user) {
			u.Repo(project)
			tests, _ := u.startAs("pytest", "true")
			formatter, _ := u.startAs("gofmt -w .", "echo >>src/auth.go")
			done := formatter.finish()
			verdict(u.T, done, envelope.Applicable)
			assert.Contains(u.T, u.Notice(done.ID, task.NoticeResult).Text, "Taken as the job's output: src/auth.go")
			verdict(u.T, tests.finish(), envelope.Advisory, "src/auth.go changed")
			u.Shell("echo broken >src/auth.go")
			verdict(u.T, rig.JSON[task.Task](u.Home, "show", string(done.ID)), envelope.Advisory, "src/auth.go changed")
		},
		"an edit while a formatter runs is not taken for its output": func(u user) {
			u.Repo(project)
			formatter, _ := u.startAs("gofmt -w .", "echo >>src/auth.go")
			u.Shell("echo 'func Logout() {}' >>src/auth.go")
			verdict(u.T, formatter.finish(), envelope.Advisory, "src/auth.go changed in a way that may not be the job's doing")
		},
		"many files leave room for the result": func(u user) {
			u.Repo(project)
			job := u.start("echo the answer")
			u.Shell("for d in $(seq 30); do mkdir gen$d; (cd gen$d; touch $(seq 10)); done")
			text := u.Notice(job.finish().ID, task.NoticeResult).Text
			before, _, found := strings.Cut(text, "\nthe answer\n")
			require.True(u.T, found, text)
			assert.LessOrEqual(u.T, strings.Count(before, "\n"), 9, text)
			assert.Contains(u.T, before, "10 files changed in gen")
		},
	}.run(t, h)
}

func TestAJobWritesAHundredThousandFilesUnderItsOutput(t *testing.T) {
	h := rig.New(t)
	h.Repo(project)
	done := h.Done(h.Run("--output", "out", "--shell", "--", "mkdir out; cd out; seq 100000 | split -l 1 -a 4"))
	require.Equal(t, task.Succeeded, done.Outcome.Kind, done.Tail)
	verdict(t, done, envelope.Applicable)
	assert.Equal(t, []string{"Taken as the job's output: out"}, done.Verdict.Notes())
}

func TestARerunReplacesAStaleRun(t *testing.T) {
	h := rig.New(t)
	h.Configure("wake: {command: " + h.Recorder("wakes") + "}")
	twice := func(u user, between string, first, second []string) (older, newer task.Task) {
		u.Repo(project)
		a, _ := u.startAs("pytest", "true", first...)
		u.Shell(between)
		// The first job is still reading the stand-in that this one replaces.
		u.Shell("rm " + u.Work + "-bin/pytest")
		b, _ := u.startAs("pytest", "true", second...)
		a.latch.Open()
		b.latch.Open()
		delivered := func(t task.Task) bool { return t.Settled() && (t.Wake == nil || t.Wake.State != task.WakePending) }
		return u.Await(a.id, "delivered", delivered), u.Await(b.id, "delivered", delivered)
	}
	const edit = "echo x >src/auth.go"
	cases{
		"after an edit": func(u user) {
			older, newer := twice(u, edit, nil, nil)
			verdict(u.T, older, envelope.Discard, "task "+string(newer.ID)+" ran the same command on newer files", "src/auth.go changed")
			assert.Equal(u.T, task.WakeSkipped, older.Wake.State)
			assert.Contains(u.T, u.Notice(older.ID, task.NoticeResult).Text, "Overtaken")
			verdict(u.T, newer, envelope.Applicable)
			assert.NotEqual(u.T, task.WakeSkipped, newer.Wake.State)
		},
		"on the same files both stand": func(u user) {
			between := "echo x >docs/guide.md"
			// Only a watcher can tell that a touch wrote nothing.
			if !rig.Portable {
				between += "; touch src/auth.go"
			}
			older, newer := twice(u, between, nil, nil)
			verdict(u.T, older, envelope.Applicable)
			verdict(u.T, newer, envelope.Applicable)
		},
		"not one with an apply": func(u user) {
			older, _ := twice(u, edit, []string{"--apply", "true"}, nil)
			verdict(u.T, older, envelope.Advisory, "src/auth.go changed")
		},
		"not from another session": func(u user) {
			older, _ := twice(u, edit, nil, []string{"--session", "another"})
			verdict(u.T, older, envelope.Advisory, "src/auth.go changed")
		},
		"not from another directory": func(u user) {
			older, _ := twice(u, edit, nil, []string{"--dir", "src"})
			verdict(u.T, older, envelope.Advisory, "src/auth.go changed")
		},
		"not with other input": func(u user) {
			u.Repo(project)
			latch := u.Latch()
			u.Write("../wait", latch.Wait())
			older := strings.TrimSpace(u.Shell("echo '. ../wait' | starter run --stdin -- sh"))
			u.Shell(edit + "; echo true | starter run --stdin -- sh")
			latch.Open()
			verdict(u.T, u.Await(task.ID(older), "settled", task.Task.Settled), envelope.Advisory, "src/auth.go changed")
		},
		"not an experiment": func(u user) {
			older, _ := twice(u, edit, []string{"--kind", "experiment"}, nil)
			verdict(u.T, older, envelope.Applicable)
		},
	}.run(t, h)
}
