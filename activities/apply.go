package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

var (
	// ErrConflict is an applier's answer when the target refused the result and
	// is unchanged. The result then waits for a decision.
	ErrConflict = errors.New("the target reported a conflict")
	// ErrCutShort is an applier's answer when an apply began and its end is not known.
	ErrCutShort = errors.New("its end was not recorded")
)

// Applied is what became of an apply, and the verdict that it rested on.
type Applied struct {
	// State is pending when the gate or the target held the result back.
	State   task.ApplyState  `json:"state"`
	Detail  string           `json:"detail,omitempty"`
	Verdict envelope.Verdict `json:"verdict"`
}

// Apply judges and applies in one step, inside the applier's lock.
func (s *Steps) Apply(ctx context.Context, t task.Task) (Applied, error) {
	defer heartbeat(ctx)()
	if s.host.Applier == nil {
		return Applied{State: task.ApplyFailed, Detail: "this worker has no applier", Verdict: *t.Verdict}, nil
	}
	verdict, held := *t.Verdict, false
	var unwanted error
	err := s.host.Applier.Apply(ctx, t, func(gateCtx context.Context) (judgement Judgement) {
		for confirmed := false; !confirmed && unwanted == nil; {
			judgement = s.host.judge(gateCtx, t, AtApply)
			verdict = *judgement.Task.Verdict
			if held = t.Interrupted != "" || !verdict.Permits(envelope.Acceptance{Reasons: t.Apply.Accepted}); held {
				return judgement
			}
			confirmed, unwanted = stillWanted(ctx)
		}
		judgement.Proceed = unwanted == nil
		return judgement
	})
	scrub := s.host.scrubber(t.ID)
	switch {
	case unwanted != nil:
		return Applied{}, unwanted
	case ctx.Err() != nil && (held || err != nil):
		// The worker is stopping. The next attempt learns from the applier what happened.
		return Applied{}, ctx.Err()
	case held:
		return Applied{State: task.ApplyPending, Verdict: verdict}, nil
	case err == nil:
		return Applied{State: task.ApplyApplied, Verdict: verdict}, nil
	case errors.Is(err, ErrConflict):
		reasons := append(slices.Clone(verdict.Reasons), scrub.line(err.Error()))
		return Applied{State: task.ApplyPending, Verdict: envelope.Verdict{Class: envelope.Advisory, Reasons: reasons}}, nil
	case errors.Is(err, ErrCutShort):
		return Applied{State: task.ApplyUnknown, Detail: scrub.line(err.Error()), Verdict: verdict}, nil
	default:
		return Applied{State: task.ApplyFailed, Detail: scrub.line(err.Error()), Verdict: verdict}, nil
	}
}

// confirmTimeout bounds the gap that the question to Temporal opens between the gate and the apply.
const confirmTimeout = time.Second

// stillWanted asks Temporal whether this attempt may go on. The workflow may
// have been terminated or reset during a wait for the lock or a slow probe, and
// the ordinary heartbeat would tell seconds later. With no answer in time it
// reports neither, and the gate must run again.
func stillWanted(ctx context.Context) (confirmed bool, unwanted error) {
	asking, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	err := activity.GetClient(ctx).RecordActivityHeartbeat(asking, activity.GetInfo(ctx).TaskToken)
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone || err == nil {
		return err == nil, err
	}
	<-asking.Done()
	return false, ctx.Err()
}
