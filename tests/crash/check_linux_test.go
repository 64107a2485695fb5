package crash

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

// breach is a way in which a promise can be broken.
type breach string

const (
	lostNotice   breach = "lost notice"
	falseNotice  breach = "false notice"
	unstableID   breach = "result under a second ID"
	doubleLaunch breach = "double launch"
	doubleApply  breach = "double apply"
	staleApply   breach = "stale apply"
	falseRecord  breach = "false record"
	wrongWake    breach = "wrong or missing wake"
	leftOpen     breach = "task left open"
	leftRunning  breach = "process left running"
	leftOnDisk   breach = "environment left on disk"
	lateApply    breach = "apply after a cancel"
	cutApply     breach = "apply cut short by an orderly stop"
	extraRestart breach = "more than one restart"
	brokenWait   breach = "wait ended without the result"
	sharedID     breach = "one ID for two tasks"
	strayed      breach = "bystander signalled"
)

// findings is the checker's verdict, with the counts of what is allowed but not wanted.
type findings struct {
	breaches map[breach][]string

	acknowledged, delayed, notices, repeats, wakes, repeatedWakes, needlessAdvisories int

	outcomes map[task.OutcomeKind]int
	applies  map[task.ApplyState]int
}

// witness notes a breach that leaves no trace for the checker to find later.
func (w *world) witness(kind breach, format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.witnessed[kind] = append(w.witnessed[kind], fmt.Sprintf(format, args...))
}

func (w *world) newFindings() *findings {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &findings{breaches: maps.Clone(w.witnessed), outcomes: map[task.OutcomeKind]int{}, applies: map[task.ApplyState]int{}}
}

func (f *findings) breach(kind breach, format string, args ...any) {
	f.breaches[kind] = append(f.breaches[kind], fmt.Sprintf(format, args...))
}

func (f *findings) String() string {
	return fmt.Sprintf("%d tasks acknowledged (%d while Temporal did not answer); outcomes %v; applies %v; %d notices and %d repeats; %d wakes and %d repeats; %d advisories from doubt alone; %d kinds of breach",
		f.acknowledged, f.delayed, f.outcomes, f.applies, f.notices, f.repeats, f.wakes, f.repeatedWakes, f.needlessAdvisories, len(f.breaches))
}

// requireKept fails the test if any promise was broken.
func (w *world) requireKept() *findings {
	w.T.Helper()
	f := w.check()
	w.T.Log(f)
	require.Empty(w.T, f.breaches)
	return f
}

// check waits for all that is due, asking for nothing, and then compares what
// was told and recorded with the traces that the commands left.
func (w *world) check() *findings {
	w.people.Wait()
	f := w.newFindings()
	w.drains(func() int { return len(w.recorded(task.Filter{Open: true})) })
	records := map[task.ID]task.Task{}
	for _, t := range w.recorded(task.Filter{}) {
		if records[t.ID] = t; t.State != task.Done {
			f.breach(leftOpen, "%s is %s", t.ID, t.State)
		}
	}
	for _, j := range w.all() {
		record, known := records[j.id]
		if j.acknowledged.Load() {
			f.acknowledged++
		}
		if j.delayed.Load() {
			f.delayed++
		}
		if runs := len(j.lines("runs")); runs > 1 {
			f.breach(doubleLaunch, "%s ran %d times", j.id, runs)
		}
		// A task that ran is owed its notice, even if its caller died before printing the ID.
		if known || j.acknowledged.Load() || j.has("runs") {
			w.checkNotices(f, j, record)
			w.checkApply(f, j, record)
			w.checkWakes(f, j, record)
		}
	}
	w.checkLeftovers(f, records)
	return f
}

func (w *world) checkNotices(f *findings, j *job, record task.Task) {
	if _, told := w.result(j); !told {
		f.breach(lostNotice, "%s", j.id)
		return
	}
	log, _ := os.ReadFile(w.home().Task(j.id).Path(home.LogFile))
	seen, results := map[string]bool{}, 0
	notices := w.channel.of(j.id)
	for _, notice := range notices {
		if why := j.untruth(notice.Task, strings.TrimSpace(string(log))); why != "" {
			f.breach(falseNotice, "%s %s: %+v, %q", notice.ID, why, notice.Task.Outcome, notice.Task.Tail)
		}
		if seen[notice.ID] {
			f.repeats++
			continue
		}
		seen[notice.ID] = true
		if f.notices++; notice.Kind == task.NoticeResult {
			results++
		}
	}
	if results > 1 {
		f.breach(unstableID, "%s: %v", j.id, seen)
	}
	if told := notices[0].Task.Outcome; record.Outcome == nil || told == nil || record.Outcome.Kind != told.Kind {
		f.breach(falseRecord, "%s was told as %+v, and is recorded as %+v", j.id, told, record.Outcome)
		return
	}
	f.outcomes[record.Outcome.Kind]++
	if record.Verdict != nil && record.Verdict.Class == envelope.Advisory && slices.Equal(j.lines("state"), []string{"old"}) {
		f.needlessAdvisories++
		w.T.Logf("%s is advisory: %v", j.id, record.Verdict.Reasons)
	}
}

// untruth says how an account of the job differs from what happened, if it does.
func (j *job) untruth(t task.Task, log string) string {
	switch {
	case t.Outcome == nil:
		return "has no outcome"
	case t.Tail != log:
		return "has another tail than the log's"
	case t.Outcome.Kind == task.Lost && j.orphaned.Load(), t.Outcome.Kind == task.Cancelled && j.stopped.Load():
		return ""
	case t.Outcome.Kind != task.Succeeded && t.Outcome.Kind != task.Failed:
		return "has an outcome that nothing caused"
	case !j.has("ended") || *t.Outcome.ExitCode != j.code || (t.Outcome.Kind == task.Succeeded) != (j.code == 0):
		return "has the wrong exit code"
	case t.Tail != j.output():
		return "lacks some of the output"
	}
	return ""
}

func (w *world) checkApply(f *findings, j *job, record task.Task) {
	applies := j.lines("applies")
	if len(applies) > 1 {
		f.breach(doubleApply, "%s was applied %d times", j.id, len(applies))
	}
	if slices.Contains(applies, "new") || (len(applies) > 0 && (j.code != 0 || !j.has("ended") || j.has("dismiss"))) {
		f.breach(staleApply, "%s: %v", j.id, applies)
	}
	if len(applies) > 0 && j.cancelledInTime.Load() {
		f.breach(lateApply, "%s", j.id)
	}
	if !j.apply || record.State != task.Done {
		return
	}
	f.applies[record.Apply.State]++
	notices := w.channel.of(j.id)
	switch state := record.Apply.State; {
	case len(applies) > 0 && !record.ApplyRan(), len(applies) == 0 && state == task.ApplyApplied:
		f.breach(falseRecord, "%s was applied %d times, and is recorded as %s", j.id, len(applies), state)
	case j.has("dismissed") && state != task.ApplyDismissed:
		f.breach(falseRecord, "%s was dismissed, and is recorded as %s", j.id, state)
	case record.ApplyRan() && !slices.ContainsFunc(notices, func(d delivery) bool { return d.Task.Apply.State == state }):
		f.breach(lostNotice, "nobody was told that the apply of %s is %s", j.id, state)
	}
}

func (w *world) checkWakes(f *findings, j *job, record task.Task) {
	wakes := w.agent.of(j.id)
	f.wakes += min(1, len(wakes))
	f.repeatedWakes += max(0, len(wakes)-1)
	for _, wake := range wakes {
		if !j.wake || wake.Session != j.session() || wake.ID != wakes[0].ID {
			f.breach(wrongWake, "%s woke %s under %s", j.id, wake.Session, wake.ID)
		}
	}
	toldOfFailure := slices.ContainsFunc(w.channel.of(j.id), func(d delivery) bool { return d.Kind == task.NoticeWakeFailed })
	if j.wake && record.State == task.Done && len(wakes) == 0 && !j.stopped.Load() && !toldOfFailure {
		f.breach(wrongWake, "%s woke nobody: %+v", j.id, record.Wake)
	}
}

func (w *world) checkLeftovers(f *findings, records map[task.ID]task.Task) {
	for i, b := range w.bystanders {
		if !b.answers() {
			f.breach(strayed, "bystander %d", i)
		}
	}
	if len(f.breaches) > 0 {
		// What follows would only wait, and then say the same.
		return
	}
	w.Must("daemon", "start")
	leftovers := map[breach]func() []string{
		leftRunning: func() (left []string) {
			for _, argv := range w.Processes() {
				if !strings.Contains(argv, aWorker) && !strings.Contains(argv, aGuard) && argv != "" {
					left = append(left, argv)
				}
			}
			return left
		},
		leftOnDisk: func() (left []string) {
			for id, t := range records {
				if !t.AwaitsDecision() && w.home().Task(id).Has(home.CallerFile) {
					left = append(left, string(id))
				}
			}
			return left
		},
	}
	for kind, list := range leftovers {
		var left []string
		w.drains(func() int { left = list(); return len(left) })
		for _, item := range left {
			f.breach(kind, "%s", item)
		}
	}
}
