package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// minAskedPause keeps a target that asks for very short pauses from using up the step's attempts.
const minAskedPause = 5 * time.Second

// retryWithin returns an error for which Temporal tries the step again, no later than the end of the patience.
func retryWithin(err error, patience time.Duration) error {
	again := errors.New(err.Error())
	if asked, ok := errors.AsType[*task.RetryError](err); ok {
		return task.RetryAfter(again, min(max(asked.After, minAskedPause), patience))
	}
	return again
}

// giveUp holds a result whose target has stayed away. It takes back a claim that is still open, so that an accept can begin anew.
func (a *applyAttempt) giveUp(ctx context.Context) (Applied, error) {
	reason := fmt.Sprintf("it could not be applied, as its target was away for %s", a.task.OutagePatience())
	if isRepeatable(a.task) && a.host.HasStore() {
		claim, err := a.host.Store.Claim(ctx, a.task)
		if err == nil && claim.State == task.ApplyPending {
			reason = fmt.Sprintf("its target gave no answer for %s, and may have applied it; it is safe to apply again", a.task.OutagePatience())
			err = a.host.Store.EndApply(ctx, a.task, store.Claim{})
		}
		if err != nil {
			return Applied{}, a.host.Scrubber(a.task.ID).Failure(err)
		}
	}
	return a.heldFor(envelope.NewChange(envelope.TargetAway, reason)), nil
}
