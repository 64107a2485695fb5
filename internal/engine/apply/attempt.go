// Package apply judges a result and applies it, at most once, inside the locks of its targets.
package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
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

// Attempt judges and applies in one step, inside the targets' locks. For a task
// that is interrupted it applies nothing, and only finds out what an earlier attempt did.
func Attempt(ctx context.Context, h engine.Host, t task.Task) (Applied, error) {
	if h.Applier == nil {
		return Applied{State: task.ApplyFailed, Detail: "this worker has no applier", Verdict: *t.Verdict}, nil
	}
	// A cancel, or the worker's stop, ends the wait for a lock or a probe. It does not cut a write in half.
	applying, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	waiting, unwanted := context.WithCancelCause(ctx)
	defer unwanted(nil)
	beating, stopBeating := context.WithCancel(context.WithoutCancel(ctx))
	defer stopBeating()
	go h.BeatOften(beating, unwanted)
	attempt := applyAttempt{
		host: h, task: t, verdict: *t.Verdict, unwanted: unwanted,
		commit: context.AfterFunc(waiting, func() { giveUp(context.Cause(waiting)) }),
	}

	var err error
	if h.HasStore() {
		err = attempt.withClaim(context.WithValue(applying, claimsKeptKey{}, true))
	} else {
		// The applier must then remember what it has begun.
		err = attempt.callApplier(applying, t, attempt.gate)
	}
	scrub, state := h.Scrubber(t.ID), stateAfter(err)
	patience := t.OutagePatience().Std() - time.Since(activity.GetInfo(ctx).ScheduledTime)
	cutShort := errors.Is(err, parts.ErrCutShort) && isRepeatable(t) && h.HasStore()
	switch {
	case !attempt.proceeded && ctx.Err() != nil:
		// The worker is stopping. The next attempt learns from the claim what happened.
		return Applied{}, ctx.Err()
	case errors.Is(err, parts.ErrConflict):
		return attempt.heldFor(envelope.NewChange(envelope.Conflict, scrub.Line(err.Error()))), nil
	case (cutShort || errors.Is(err, parts.ErrAway)) && patience > 0:
		return Applied{}, scrub.Failure(retryWithin(err, patience))
	case cutShort || errors.Is(err, parts.ErrAway):
		return attempt.giveUp(context.WithoutCancel(ctx))
	case attempt.refused && waiting.Err() == nil && t.Interrupted == "" && attempt.verdict.MayPermit(t.Apply.Seen) && patience > 0:
		return Applied{}, scrub.Failure(errors.New("its state could not be read"))
	case attempt.refused, errors.Is(err, store.ErrNotClaimed), !attempt.proceeded && err != nil && waiting.Err() != nil:
		return Applied{State: task.ApplyPending, Verdict: attempt.verdict}, nil
	case state == "":
		return Applied{}, scrub.Failure(err)
	case err != nil:
		return attempt.failed(context.WithoutCancel(ctx), err), nil
	}
	return Applied{State: state, Verdict: attempt.verdict}, nil
}

func (a *applyAttempt) heldFor(change envelope.Change) Applied {
	changes := slices.DeleteFunc(slices.Clone(a.verdict.Changes), envelope.Change.IsFromTarget)
	return Applied{State: task.ApplyPending, Verdict: gate.VerdictOf(a.task, time.Now(), append(changes, change))}
}

func (a *applyAttempt) failed(ctx context.Context, failure error) Applied {
	applied := Applied{State: stateAfter(failure), Verdict: a.verdict}
	applied.Detail, applied.Tail = explain(failure, a.host.Scrubber(a.task.ID), a.host.OutputFormat(a.task.ID))
	if applied.State != task.ApplyFailed || errors.Is(failure, engine.ErrNoResult) {
		return applied
	}
	t, apply := a.task, *a.task.Apply
	apply.Failures++
	t.Apply, t.Verdict = &apply, &a.verdict
	if after := gate.Judge(ctx, a.host, t, parts.AtDelivery).Task.Verdict; after.Class != envelope.Discard {
		applied.Verdict, applied.MayRetry = *after, true
	}
	return applied
}

// stateAfter is the state that an applier's answer leaves, or "" if nothing was written.
func stateAfter(answer error) task.ApplyState {
	switch {
	case answer == nil:
		return task.ApplyApplied
	case errors.Is(answer, parts.ErrConflict), errors.Is(answer, parts.ErrAway):
		return ""
	case errors.Is(answer, parts.ErrCutShort):
		return task.ApplyUnknown
	case engine.IsFinal(answer):
		return task.ApplyFailed
	}
	return ""
}

type applyAttempt struct {
	host engine.Host
	task task.Task
	// unwanted ends the attempt, unless commit has been called. commit reports false if it has ended.
	unwanted context.CancelCauseFunc
	commit   func() bool

	// verdict is the gate's last, and refused and proceeded say what it answered.
	verdict            envelope.Verdict
	refused, proceeded bool
}

func (a *applyAttempt) callApplier(ctx context.Context, t task.Task, gate parts.Gate) error {
	if holder, ok := a.host.Applier.(parts.ResultHolder); !ok || !holder.HoldsResult(t) {
		var err error
		if t.Result, err = engine.ExactResult(ctx, a.host, t); err != nil {
			return err
		}
		t.ResultInexact = false
	}
	t, err := engine.WithInput(ctx, a.host.Store, t)
	if err != nil {
		return err
	}
	err = a.host.Applier.Apply(ctx, t, func(ctx context.Context) parts.Judgement {
		judgement := gate(ctx)
		judgement.Task.Call, judgement.Task.Result, judgement.Task.ResultInexact = t.Call, t.Result, t.ResultInexact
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
func (a *applyAttempt) gate(ctx context.Context) parts.Judgement {
	a.refused = true
	for confirmed := (time.Time{}); a.task.Interrupted == "" && ctx.Err() == nil; {
		judgement := gate.Judge(ctx, a.host, a.task, parts.AtApply)
		if ctx.Err() != nil {
			break
		}
		if a.verdict = *judgement.Task.Verdict; !a.verdict.Permits(a.task.Apply.Seen) {
			return judgement
		}
		judged := time.Now()
		if judged.Sub(confirmed) > freshFor {
			// A slow answer is waited for. To give up and ask again would keep a busy server too busy to answer anyone.
			if err := a.host.BeatNow(ctx); engine.IsUnwanted(err) {
				a.unwanted(err)
				break
			} else if err != nil {
				wait.Sleep(ctx, freshFor)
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
	return parts.Judgement{Task: a.task}
}
