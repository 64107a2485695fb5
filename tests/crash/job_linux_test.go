package crash

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// staleness says when the state that a result depends on changes.
type staleness int

const (
	never staleness = iota
	duringJob
	// afterVerdict is just after the first look, so only the gate at apply can see it.
	afterVerdict
)

// plan is what a task is meant to do.
type plan struct {
	code                int
	seconds             float64
	apply, wake, report bool
	stale               staleness
	// decision is what the person does with a held result: accept, dismiss, or "".
	decision string
}

func randomPlan(r *rand.Rand) plan {
	p := plan{code: pick(r, 0, 0, 0, 1, 7), seconds: pick(r, 0, 0, 0.05, 0.3, 1.5), apply: r.IntN(3) == 0, wake: r.IntN(5) == 0, report: r.IntN(10) == 0}
	if p.apply {
		p.stale, p.decision = pick(r, never, never, duringJob, afterVerdict), pick(r, "", "accept", "dismiss")
	}
	return p
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// latch names a point at which one of a task's commands can be held.
type latch string

const (
	inBaseline latch = "baseline"
	inJob      latch = "job"
	inGate     latch = "gate"
	inApply    latch = "apply"
)

func (l latch) wait() string {
	return fmt.Sprintf("while [ -e hold-%[1]s ]; do : > at-%[1]s; sleep 0.05; done", l)
}

// job is a task, with what the test knows of it. Its commands leave their
// traces in its directory, which is how the checker learns the truth.
type job struct {
	plan
	id  task.ID
	dir string
	// reusedID, if set, is the task's ID, which earlier jobs have had too.
	reusedID task.ID
	// command replaces the arguments that the plan would give.
	command []string

	dispatched, acknowledged, delayed atomic.Bool
	// orphaned is set if its supervisor was killed, and stopped if it or its workflow was cancelled or ended.
	orphaned, stopped atomic.Bool
	// cancelledInTime is set if a cancel was recorded before its apply could begin.
	cancelledInTime atomic.Bool
	decided         atomic.Bool
}

func (w *world) newJob(p plan, holdAt ...latch) *job {
	w.mu.Lock()
	defer w.mu.Unlock()
	j := &job{plan: p, id: task.ID(fmt.Sprintf("t%05d", len(w.jobs)))}
	j.dir = filepath.Join(w.Work, string(j.id))
	require.NoError(w.T, os.Mkdir(j.dir, 0o700))
	j.write("state", "old\n")
	for _, l := range holdAt {
		j.write("hold-"+string(l), "")
	}
	w.jobs[j.id] = j
	return j
}

func (j *job) args() []string {
	if j.command != nil {
		return j.command
	}
	script := fmt.Sprintf("echo >> runs; echo %s began; %s; ", j.id, inJob.wait())
	if j.seconds > 0 {
		script += fmt.Sprintf("sleep %g; ", j.seconds)
	}
	if j.stale == duringJob {
		script += "echo new > state; "
	}
	script += fmt.Sprintf("echo %s ended; : > ended; exit %d", j.id, j.code)
	args := []string{"run", "--id", string(cmp.Or(j.reusedID, j.id)), "--dir", j.dir, "--no-workspace"}
	if j.apply {
		after := ""
		if j.stale == afterVerdict {
			after = "; echo new > next; mv next state"
		}
		probe := fmt.Sprintf("%s; if [ -e judged ]; then %s; fi; read now < state; if [ -e ended ]; then : > judged%s; fi; echo $now", inBaseline.wait(), inGate.wait(), after)
		apply := "read now < state; [ -e accept ] && now=accepted; echo $now >> applies; " + inApply.wait()
		args = append(args, "--probe", probe, "--apply", apply)
	}
	if j.wake {
		args = append(args, "--session", string(j.session()))
	}
	if j.report {
		args = append(args, "--report")
	}
	return append(args, "--", "/bin/sh", "-c", script)
}

func (j *job) session() task.SessionID { return task.SessionID("session-" + j.id) }

func (j *job) output() string { return fmt.Sprintf("%[1]s began\n%[1]s ended", j.id) }

func (j *job) write(name, content string) {
	_ = os.WriteFile(filepath.Join(j.dir, name), []byte(content), 0o600)
}

func (j *job) has(name string) bool { return exists(filepath.Join(j.dir, name)) }

func (j *job) lines(name string) []string {
	content, _ := os.ReadFile(filepath.Join(j.dir, name))
	lines := strings.Split(string(content), "\n")
	return lines[:len(lines)-1]
}

func (j *job) isAt(l latch) bool { return j.has("at-" + string(l)) }

func (j *job) open(l latch) { _ = os.Remove(filepath.Join(j.dir, "hold-"+string(l))) }

func (j *job) openAll() {
	for _, l := range []latch{inBaseline, inJob, inGate, inApply} {
		j.open(l)
	}
}

func (w *world) awaitRunning(j *job) {
	w.T.Helper()
	rig.Eventually(w.T, string(j.id)+" to run", func() bool { return j.isAt(inJob) })
}
