package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

const (
	// patience is longer than a channel's default time-out, so that its own error shows.
	patience = 45 * time.Second
	// reportPatience covers all of a reporter's attempts.
	reportPatience = 4 * time.Minute
	poll           = 20 * time.Millisecond

	// desktopChannel is the desktop's name, unless the config gives it another.
	desktopChannel = "desktop"

	probeFile = "rouse-doctor"
	greeting  = "This is a test from starter doctor."
)

// tasks runs the throwaway tasks, in a repository of their own and for no session.
func (e Exam) tasks(ctx context.Context) {
	dir, err := os.MkdirTemp("", "rouse-doctor")
	if err != nil {
		e.fault("job", err.Error(), "Set TMPDIR to a directory that you can write to.")
		return
	}
	defer os.RemoveAll(dir)
	// In a git hook, these name the user's own repository.
	e.Worker.Env = agents.Scrub(e.Worker.Env).Filter(func(name string) bool {
		return !strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "GIT_CONFIG")
	})
	_, noGit := program.Command{Argv: []string{"git", "init", "--quiet", "--template="}, Dir: dir, Env: e.Worker.Env}.Run(ctx)
	base := task.Spec{Title: "Rouse doctor", Dir: dir, Shell: true, Contract: task.Contract{Kind: task.DoctorKind, NoWorkspace: noGit != nil}}

	passing := base
	passing.Argv, passing.Delivery = []string{"echo " + greeting}, task.Delivery{Notify: []string{task.Inbox}, Report: e.Report}
	passing.Why = "Does Rouse work? It does if the job printed a line."
	unchanged, ok := e.job(ctx, passing)
	if !ok {
		return
	}
	e.directory(ctx, base)
	failing := base
	failing.Title += " (a test, which fails on purpose)"
	failing.Argv = []string{"echo " + greeting + " | tee " + probeFile + "; exit 1"}
	changed, err := e.throwaway(ctx, failing, patience, tried)
	if changed.Verdict == nil {
		e.fault("gate", err.Error(), e.seeLog())
		return
	}
	if noGit != nil {
		e.fault("git", noGit.Error(), "Install git, or add it to the PATH. Without it, a change to a repository's files goes unseen.")
	} else {
		e.gate(*unchanged.Verdict, *changed.Verdict)
	}
	e.channels(changed)
	e.reporter(unchanged.Report)
}

// throwaway runs a task until done holds, and leaves it read. After an error it returns what was last seen.
func (e Exam) throwaway(ctx context.Context, spec task.Spec, limit time.Duration, done func(task.Task) bool) (task.Task, error) {
	// With no reporter in the config, the report is by the agent that asks.
	asker := cmp.Or(append([]agents.Name{e.Caller.Agent}, e.Agents...)...)
	dispatched, err := e.Worker.Dispatch(ctx, client.Ask{Spec: spec, Agent: agents.Caller{Agent: asker}})
	if err != nil {
		return task.Task{}, err
	}
	t, about := dispatched.Task, api.TaskRequest{ID: string(dispatched.ID)}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done(t) {
		time.Sleep(poll)
		// Each look marks what it saw as read.
		now, err := api.Get.Call(ctx, e.Worker, api.GetRequest{TaskRequest: about})
		if err != nil {
			const tidyTime = 5 * time.Second
			tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
			defer cancel()
			_, _ = api.Cancel.Call(tidying, e.Worker, about)
			return t, fmt.Errorf("task %s got no further than %s: %w. %s", t.ID, t.State, err, strings.Join(dispatched.Remarks, " "))
		}
		t = now
	}
	if t.Verdict == nil {
		return t, fmt.Errorf("task %s ended with no verdict", t.ID)
	}
	return t, nil
}

// tried reports whether every channel has had its first try.
func tried(t task.Task) bool {
	return len(t.Notices) > 0 && t.Notices[0].Sends != nil &&
		!slices.ContainsFunc(t.Notices[0].Sends, func(s task.Send) bool { return s.State == task.SendPending && s.Error == "" })
}

// job checks the config, which dispatch reads, and that a job runs.
func (e Exam) job(ctx context.Context, spec task.Spec) (task.Task, bool) {
	limit := patience
	if spec.Delivery.Report {
		limit = reportPatience
	}
	t, err := e.throwaway(ctx, spec, limit, func(t task.Task) bool { return t.State == task.Done })
	switch {
	case t.ID == "" && strings.Contains(err.Error(), e.config):
		e.fault("config", err.Error(), "Mend "+e.config+". Until then no job starts.")
		return t, false
	case t.ID == "":
		e.fault("job", err.Error(), "Mend that, and run `starter doctor` again.")
		return t, false
	}
	if _, err := os.Stat(e.config); errors.Is(err, os.ErrNotExist) {
		e.ok("config", "the defaults are in force, as there is no "+e.config)
	} else {
		e.ok("config", e.config)
	}
	switch {
	case t.Verdict == nil:
		e.fault("job", err.Error(), e.seeLog())
	case t.Outcome.Kind != task.Succeeded || !strings.Contains(t.Tail, greeting):
		e.fault("job", fmt.Sprintf("`echo` ended as %s. %s\n%s", t.Outcome, t.Outcome.Detail, t.TailOrNone()), e.seeLog())
	default:
		e.ok("job", "it ran, and its output came back")
		return t, true
	}
	return t, false
}

func (e Exam) gate(unchanged, changed envelope.Verdict) {
	const fix = "Check that `git status` works in a new repository, and that no global ignore rule hides every file."
	named := slices.ContainsFunc(changed.Reasons, func(reason string) bool { return strings.HasPrefix(reason, probeFile) })
	switch {
	case unchanged.Class != envelope.Applicable:
		e.fault("gate", fmt.Sprintf("with nothing changed, the verdict was %s: %s", unchanged.Class, strings.Join(unchanged.Reasons, "; ")), fix)
	case !named:
		e.fault("gate", fmt.Sprintf("a new file was not seen: the verdict was %s. %s", changed.Class, strings.Join(changed.Reasons, "; ")), fix)
	default:
		e.ok("gate", "git works; no change gave applicable, and a new file gave advisory")
	}
}

func (e Exam) channels(t task.Task) {
	var sends []task.Send
	if len(t.Notices) > 0 {
		sends = t.Notices[0].Sends
	}
	for _, send := range sends {
		name, fix := "channel "+send.Channel, "Mend the service, or its entry under notify in "+e.config+"."
		switch send.State {
		case task.SendDelivered:
			if runtime.GOOS == "darwin" && send.Channel == desktopChannel {
				e.note(name, "macOS took the test notice, but it does so even when it shows nothing",
					"If you saw none, allow Script Editor in System Settings under Notifications. If it is not listed, open it and run: display notification \"hello\"")
			} else {
				e.ok(name, "it took the test notice")
			}
		case task.SendFailed:
			e.fault(name, send.Error, fix)
		default:
			e.fault(name, cmp.Or(send.Error, "it did not answer in time"), fix+" The test notice is tried again until it arrives.")
		}
	}
	if len(sends) <= 1 {
		e.note("channels", "there is none but the inbox, so nothing pushes a result to you", "Add one under notify in "+e.config+".")
	}
}

func (e Exam) reporter(report *task.Report) {
	switch {
	case report == nil:
		e.note("reporter", "not checked, since it costs a model call", "`starter doctor --report` checks it.")
	case report.State == task.ReportDone:
		e.ok("reporter", "it wrote a report")
	default:
		e.fault("reporter", cmp.Or(report.Detail, "it did not answer in time"), "Mend that, or choose another under report in "+e.config+".")
	}
}
