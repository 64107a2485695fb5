package store

import "context"

// OwnClaim claims an apply, as already applied, in the transaction that is going
// to write the result. It fails as Claims.BeginApply does.
type OwnClaim func(targets []Target) error

type ownClaimKey struct{}

// WithOwnClaim returns the context with which an Applier calls its gate, if it
// can commit the claim together with its write. Package postgres has such an applier.
func WithOwnClaim(ctx context.Context, claim OwnClaim) context.Context {
	return context.WithValue(ctx, ownClaimKey{}, claim)
}

// OwnClaimIn returns the claim that WithOwnClaim has put in a context, or nil.
func OwnClaimIn(ctx context.Context) OwnClaim {
	claim, _ := ctx.Value(ownClaimKey{}).(OwnClaim)
	return claim
}
