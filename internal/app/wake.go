package app

import (
	"context"
	"errors"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// waker keeps a MergingWaker's budget and its one message at a time for the app's tasks too.
func (a app) waker(others parts.Waker) parts.Waker {
	merging, merges := others.(*parts.MergingWaker)
	if others != nil && !merges {
		return ownWaker{a, others}
	}
	if merging == nil {
		merging = new(parts.MergingWaker)
	}
	both := *merging
	both.Send = func(ctx context.Context, m parts.WakeMessage) (task.Wake, error) {
		var rest []parts.Judgement
		for _, judged := range m.Judged {
			if !judged.Task.AtApp() {
				rest = append(rest, judged)
			} else if err := a.wake(ctx, judged); err != nil {
				return task.Wake{}, wake.FailOnly(err, func(t task.Task) bool { return t.ID == judged.Task.ID })
			}
		}
		if m.Judged = rest; len(rest) == 0 {
			return task.Wake{State: task.WakeAcknowledged}, nil
		}
		if merging.Send == nil {
			return task.Wake{}, task.Permanent(errors.New("this worker wakes only for jobs in the app"))
		}
		return merging.Send(ctx, m)
	}
	if merging.Unreachable != nil {
		both.Unreachable = func(ctx context.Context, t task.Task) string {
			if t.AtApp() {
				return ""
			}
			return merging.Unreachable(ctx, t)
		}
	}
	return &both
}

// ownWaker serves a host whose waker merges nothing.
type ownWaker struct {
	app
	others parts.Waker
}

func (w ownWaker) Wake(ctx context.Context, t task.Task, gate parts.Gate) (task.Wake, error) {
	if t.AtApp() {
		return w.waker(nil).Wake(ctx, t, gate)
	}
	return w.others.Wake(ctx, t, gate)
}

// wake makes a call for each task, since the tasks of one session may have different owners and results of 16 MiB.
func (a app) wake(ctx context.Context, judged parts.Judgement) error {
	t := judged.Task
	asked := api.AppWake{AppCall: about(api.CallWake, t), Outcome: *t.Outcome, Verdict: *t.Verdict, Standing: t.Standing(), Text: wake.Text("", judged)}
	if t.Outcome.Kind == task.Succeeded {
		var err error
		if asked.Result, err = a.store.Result(ctx, t.ID); err != nil {
			return err
		}
	}
	return tell(ctx, a.address(), parts.NewWakeMessage([]parts.Judgement{judged}).ID, asked)
}
