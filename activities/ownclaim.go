package activities

import (
	"context"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// OwnClaim claims an apply, as already applied, in the transaction that is going
// to write the result. It fails as store.Claims.BeginApply does.
type OwnClaim func(targets []store.Target) error

type ownClaimKey struct{}

// WithOwnClaim returns the context with which an Applier calls its gate, if it
// can commit the claim together with its write. Package postgres has such an applier.
func WithOwnClaim(ctx context.Context, claim OwnClaim) context.Context {
	return context.WithValue(ctx, ownClaimKey{}, claim)
}

// beginApply makes the claim, and reports whether it is in the applier's own transaction.
func beginApply(ctx context.Context, claims store.Claims, t task.Task, targets []store.Target) (own bool, err error) {
	if claim, own := ctx.Value(ownClaimKey{}).(OwnClaim); own {
		return true, claim(targets)
	}
	return false, claims.BeginApply(ctx, t, targets)
}

// answerOfOwnClaim checks an applier's error against the claim, since a commit
// whose reply was lost may still have happened.
func answerOfOwnClaim(ctx context.Context, claims store.Claims, t task.Task, answer error) error {
	if answer == nil {
		return nil
	}
	var claim store.Claim
	err := untilStored(ctx, func(ctx context.Context) (err error) {
		claim, err = claims.Claim(ctx, t)
		return err
	})
	if err != nil || claim.State == task.ApplyApplied {
		return err
	}
	return answer
}
