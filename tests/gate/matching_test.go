package gate

import (
	"slices"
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
	h.Configure("kinds:\n  mine: {match: check *, ignore: docs}\n  generated: {match: generate, writes: src}")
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
			assert.Contains(u.T, u.Notice(done.ID, task.NoticeResult).Text, "No files were checked")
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
		"prose that a variable names": func(u user) {
			u.Repo(project)
			job, _ := user{u.With("PROMPT=prompt.md"), u.session}.startAs("pytest", "true")
			u.Shell("echo x >prompt.md")
			verdict(u.T, job.finish(), envelope.Advisory, "prompt.md was added")
		},
		"prose that a shell line names": func(u user) {
			for _, line := range []string{"PROMPT=docs/guide.md pytest", "export PROMPT=docs/guide.md; pytest", "pytest <docs/guide.md"} {
				u := user{u.For(u.T), u.session}
				u.Repo(project)
				latch, bin := u.Latch(), u.Work+"-bin"
				u.Write(bin+"/pytest", "#!/bin/sh\n"+latch.Wait())
				job := running{u, u.With("PATH="+bin+":"+u.Env.Get("PATH")).Run("--shell", "--", line), latch}
				latch.Reached()
				u.Shell(editProse)
				verdict(u.T, job.finish(), envelope.Advisory, "docs/guide.md changed")
			}
		},
		"prose counts for a recipe, which may run any program": func(u user) {
			u.Write("Makefile", "test:\n\tlinkcheck .\n")
			done, _ := edited(u, "make test", editProse)
			verdict(u.T, done, envelope.Advisory, "docs/guide.md changed")
		},
		"a formatter probably wrote its files, and a later edit is no such": func(u user) {
			u.Repo(project)
			tests, _ := u.startAs("pytest", "true")
			formatter, _ := u.startAs("gofmt -w .", "echo >>src/auth.go")
			done := formatter.finish()
			verdict(u.T, done, envelope.Advisory, "the job probably wrote src/auth.go")
			assert.Contains(u.T, u.Notice(done.ID, task.NoticeResult).Text, "advises no rerun")
			verdict(u.T, tests.finish(), envelope.Advisory, "src/auth.go changed")
			u.Shell("echo broken >src/auth.go")
			verdict(u.T, rig.JSON[task.Task](u.Home, "show", string(done.ID)), envelope.Advisory, "src/auth.go changed")
		},
		"a slight edit while a formatter runs counts, also in a file that it was not given": func(u user) {
			u.Write("rate.py", "rate = 0.5\n")
			u.Write("gap.py", "gap = a - b\n")
			done, _ := edited(u, "black rate.py", "echo 'rate = 5.0' >rate.py; echo 'gap = b - a' >gap.py")
			verdict(u.T, done, envelope.Advisory, "the job probably wrote gap.py, rate.py")
			assert.Empty(u.T, done.Verdict.Notes())
		},
		"so does an edit to a lock file or a snapshot": func(u user) {
			for command, file := range map[string]string{"npm install": "package-lock.json", "jest -u": "a.snap"} {
				done, _ := edited(user{u.For(u.T), u.session}, command, "echo x >"+file)
				verdict(u.T, done, envelope.Advisory, "the job probably wrote "+file)
			}
		},
		"the user's word clears what a job writes": func(u user) {
			done, _ := edited(u, "generate", "echo x >src/auth.go")
			verdict(u.T, done, envelope.Applicable)
			assert.Contains(u.T, u.Notice(done.ID, task.NoticeResult).Text, "Taken as the job's output: src/auth.go")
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
	withInput := func(edit, flags string) func(user) {
		return func(u user) {
			u.Repo(project)
			latch := u.Latch()
			u.Write("../wait"+flags, latch.Wait())
			older := strings.TrimSpace(u.Shell("echo '. ../wait" + flags + "' | starter run --kind check " + flags + " -- sh"))
			u.Shell(edit + "; echo true | starter run --kind check " + flags + " --wait -- sh")
			latch.Open()
			verdict(u.T, u.Await(task.ID(older), "settled", task.Task.Settled), envelope.Advisory, "src/auth.go changed")
		}
	}
	h := rig.New(t)
	h.Configure("wake: {command: " + h.Recorder("wakes") + "}")
	start := func(u user, command string, flags ...string) (running, string) {
		// An earlier job is still reading the stand-in that this one replaces.
		u.Shell("rm -f " + u.Work + "-bin/*")
		return u.startAs(command, "true", flags...)
	}
	delivered := func(job running) task.Task {
		job.latch.Open()
		return job.Await(job.id, "delivered", func(t task.Task) bool { return t.Settled() && (t.Wake == nil || t.Wake.State != task.WakePending) })
	}
	twice := func(u user, between string, first, second []string) (older, newer task.Task) {
		u.Repo(project)
		a, _ := start(u, "pytest", first...)
		u.Shell(between)
		b, _ := start(u, "pytest", second...)
		newer = delivered(b)
		return delivered(a), newer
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
		"run says so, and the older run stands until the newer has a result": func(u user) {
			u.Repo(project)
			a, _ := start(u, "go vet")
			u.Shell(edit)
			b, said := start(user{u.With("OLDPWD=/tmp", "SHLVL=4", "_=/usr/bin/env"), u.session}, "go vet")
			assert.Contains(u.T, said, "it overtakes task "+string(a.id))
			verdict(u.T, delivered(a), envelope.Advisory, "src/auth.go changed")
			assert.True(u.T, delivered(b).Contract.Check)
			assert.Equal(u.T, envelope.Discard, rig.JSON[task.Task](u.Home, "show", string(a.id)).Verdict.Class)
		},
		"not a job that is no check": func(u user) {
			u.Repo(project)
			a, _ := start(u, "deploy")
			u.Shell(edit)
			b, said := start(u, "deploy")
			assert.NotContains(u.T, said, "overtakes")
			delivered(b)
			verdict(u.T, delivered(a), envelope.Advisory, "src/auth.go changed")
		},
		"not with another environment": func(u user) {
			u.Repo(project)
			var jobs []running
			for _, seed := range []string{"1", "2", "3"} {
				job, said := start(user{u.With("SEED=" + seed), u.session}, "pytest")
				assert.NotContains(u.T, said, "overtakes")
				u.Shell("echo " + seed + " >src/auth.go")
				jobs = append(jobs, job)
			}
			for _, job := range slices.Backward(jobs) {
				done := delivered(job)
				verdict(u.T, done, envelope.Advisory, "src/auth.go changed")
				assert.NotEqual(u.T, task.WakeSkipped, done.Wake.State)
			}
		},
		"not on another branch": func(u user) {
			older, _ := twice(u, "git checkout -qb faster; "+edit, nil, nil)
			verdict(u.T, older, envelope.Advisory, "src/auth.go changed")
		},
		"nor on another branch of the tree that it enters": func(u user) {
			there := user{u.For(u.T), u.session}
			there.Repo(project)
			u.Repo(project)
			latch := u.Latch()
			line := "cd " + there.Work + " && test -e src/fast.go || { " + latch.Wait() + "; }"
			older := running{u, u.Run("--kind", "check", "--shell", "--", line), latch}
			latch.Reached()
			there.Shell("git checkout -qb faster; touch src/fast.go")
			u.Await(u.Run("--kind", "check", "--shell", "--", line), "settled", task.Task.Settled)
			assert.Equal(u.T, envelope.Advisory, delivered(older).Verdict.Class)
		},
		"not by a run that times out": func(u user) {
			u.Repo(project)
			a, _ := start(u, "pytest")
			u.Shell(edit + "; rm " + u.Work + "-bin/pytest")
			u.Write(u.Work+"-bin/pytest", "#!/bin/sh\nexec sleep 600")
			newer := u.With("PATH="+u.Work+"-bin:"+u.Env.Get("PATH")).Run("--timeout", "100ms", "--", "pytest")
			require.Equal(u.T, task.TimedOut, u.Await(newer, "settled", task.Task.Settled).Outcome.Kind)
			verdict(u.T, delivered(a), envelope.Advisory, "src/auth.go changed")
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
		"not with other input":             withInput(edit, "--stdin"),
		"not with input that was not kept": withInput(edit, ""),
		"not an experiment": func(u user) {
			older, _ := twice(u, edit, []string{"--kind", "experiment"}, nil)
			verdict(u.T, older, envelope.Applicable)
		},
	}.run(t, h)
}
