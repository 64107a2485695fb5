package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

var (
	// ErrConflict is an applier's answer when the target refused the result and
	// is unchanged. The result then waits for a decision.
	ErrConflict = errors.New("the target reported a conflict")
	// ErrCutShort is an applier's answer when an apply began and its end is not known.
	ErrCutShort = errors.New("its end was not recorded")
)

// applierAttempts ends the retries of an applier that keeps failing before it writes.
const applierAttempts = 5

// Applied is what became of an apply, and the verdict that it rested on.
type Applied struct {
	// State is pending when the gate, the target or a cancel held the result back.
	State   task.ApplyState  `json:"state"`
	Detail  string           `json:"detail,omitempty"`
	Tail    string           `json:"tail,omitempty"`
	Verdict envelope.Verdict `json:"verdict"`
	// MayRetry is set for a failure after which a person may accept the result again.
	// The verdict is then from after the failure, so that it shows what the apply has written.
	MayRetry bool `json:"may_retry,omitempty"`
}

// Apply judges and applies in one step, inside the targets' locks. For a task
// that is interrupted it applies nothing, and only finds out what an earlier attempt did.
func (s *Steps) Apply(ctx context.Context, t task.Task) (Applied, error) {
	if s.host.Applier == nil {
		return Applied{State: task.ApplyFailed, Detail: "this worker has no applier", Verdict: *t.Verdict}, nil
	}
	// A cancel, or the worker's stop, ends the wait for a lock or a probe. It does not cut a write in half.
	applying, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	waiting, unwanted := context.WithCancelCause(ctx)
	defer unwanted(nil)
	beating, stopBeating := context.WithCancel(context.WithoutCancel(ctx))
	defer stopBeating()
	go s.host.beatOften(beating, unwanted)
	attempt := applyAttempt{
		host: s.host, task: t, verdict: *t.Verdict, unwanted: unwanted,
		commit: context.AfterFunc(waiting, func() { giveUp(context.Cause(waiting)) }),
	}

	var err error
	if s.host.Store == nil {
		err = attempt.callApplier(applying, t, attempt.gate)
	} else {
		err = ApplyOnce(applying, s.host.Store, t, attempt.gate, attempt.callApplier)
	}
	scrub, state := s.host.scrubber(t.ID), stateAfter(err)
	switch {
	case !attempt.proceeded && ctx.Err() != nil:
		// The worker is stopping. The next attempt learns from the claim what happened.
		return Applied{}, ctx.Err()
	case errors.Is(err, ErrConflict):
		conflict := envelope.NewChange(envelope.Conflict, scrub.line(err.Error()))
		return Applied{State: task.ApplyPending, Verdict: verdictOf(t, time.Now(), append(slices.Clone(attempt.verdict.Changes), conflict))}, nil
	case attempt.refused, errors.Is(err, store.ErrNotClaimed), !attempt.proceeded && err != nil && waiting.Err() != nil:
		return Applied{State: task.ApplyPending, Verdict: attempt.verdict}, nil
	case state == "":
		return Applied{}, scrub.failure(err)
	case err != nil:
		return attempt.failed(context.WithoutCancel(ctx), err), nil
	}
	return Applied{State: state, Verdict: attempt.verdict}, nil
}

func (a *applyAttempt) failed(ctx context.Context, failure error) Applied {
	applied := Applied{State: stateAfter(failure), Verdict: a.verdict}
	applied.Detail, applied.Tail = explain(failure, a.host.scrubber(a.task.ID), a.host.outputFormat(a.task.ID))
	if applied.State != task.ApplyFailed || errors.Is(failure, ErrNoResult) {
		return applied
	}
	t, apply := a.task, *a.task.Apply
	apply.Failures++
	t.Apply, t.Verdict = &apply, &a.verdict
	if after := a.host.judge(ctx, t, AtDelivery).Task.Verdict; after.Class != envelope.Discard {
		applied.Verdict, applied.MayRetry = *after, true
	}
	return applied
}

// stateAfter is the state that an applier's answer leaves, or "" if nothing was written.
func stateAfter(answer error) task.ApplyState {
	switch {
	case answer == nil:
		return task.ApplyApplied
	case errors.Is(answer, ErrConflict):
		return ""
	case errors.Is(answer, ErrCutShort):
		return task.ApplyUnknown
	case isFinal(answer):
		return task.ApplyFailed
	}
	return ""
}

type applyAttempt struct {
	host Host
	task task.Task
	// unwanted ends the attempt, unless commit has been called. commit reports false if it has ended.
	unwanted context.CancelCauseFunc
	commit   func() bool

	// verdict is the gate's last, and refused and proceeded say what it answered.
	verdict            envelope.Verdict
	refused, proceeded bool
}

func (a *applyAttempt) callApplier(ctx context.Context, t task.Task, gate Gate) error {
	if holder, ok := a.host.Applier.(ResultHolder); !ok || !holder.HoldsResult(t) {
		var err error
		if t.Result, err = ExactResult(ctx, a.host, t); err != nil {
			return err
		}
		t.ResultInexact = false
	}
	if a.host.Store != nil {
		ctx = context.WithValue(ctx, claimsKeptKey{}, true)
	}
	err := a.host.Applier.Apply(ctx, t, func(ctx context.Context) Judgement {
		judgement := gate(ctx)
		judgement.Task.Result, judgement.Task.ResultInexact = t.Result, t.ResultInexact
		return judgement
	})
	if err != nil && ctx.Err() == nil && activity.GetInfo(ctx).Attempt >= applierAttempts {
		return task.Permanent(err)
	}
	return err
}

// freshFor is how old the gate's verdict, or Temporal's word that the apply is wanted, may be when the apply begins.
const freshFor = time.Second

// gate judges the task, and then asks Temporal whether the apply is still
// wanted. The task may have been cancelled, terminated or reset during a slow
// probe, and the next heartbeat would tell too late. Each check that is slow
// leaves the other one stale, so they take turns until one is quick.
func (a *applyAttempt) gate(ctx context.Context) Judgement {
	a.refused = true
	for confirmed := (time.Time{}); a.task.Interrupted == "" && ctx.Err() == nil; {
		judgement := a.host.judge(ctx, a.task, AtApply)
		if ctx.Err() != nil {
			break
		}
		if a.verdict = *judgement.Task.Verdict; !a.verdict.Permits(a.task.Apply.Seen) {
			return judgement
		}
		judged := time.Now()
		if judged.Sub(confirmed) > freshFor {
			// A slow answer is waited for. To give up and ask again would keep a busy server too busy to answer anyone.
			if err := a.host.beatNow(ctx); isUnwanted(err) {
				a.unwanted(err)
				break
			} else if err != nil {
				Sleep(ctx, freshFor)
				continue
			}
			confirmed = time.Now()
		}
		if confirmed.Sub(judged) > freshFor {
			continue
		}
		if !a.proceeded && !a.commit() {
			break
		}
		a.refused, a.proceeded, judgement.Proceed = false, true, true
		return judgement
	}
	return Judgement{Task: a.task}
}
