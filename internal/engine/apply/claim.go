package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

type claimsKeptKey struct{}

// ClaimsKept reports, to an Applier, whether the plugin holds the targets' locks and claims the apply.
func ClaimsKept(ctx context.Context) bool { return ctx.Value(claimsKeptKey{}) != nil }

// Once calls apply inside the locks of the task's targets, with a gate
// that makes the claim. If the apply was claimed before, it repeats that apply's answer.
func Once(ctx context.Context, claims store.Claims, t task.Task, gate parts.Gate, apply func(context.Context, task.Task, parts.Gate) error) error {
	return once(ctx, claims, t, gate, apply, nil)
}

// once, given repeat, leaves the claim of an apply whose end is not known open, and calls repeat when it finds one.
func once(ctx context.Context, claims store.Claims, t task.Task, gate parts.Gate, apply func(context.Context, task.Task, parts.Gate) error, repeat func(context.Context) error) error {
	if t.Interrupted != "" {
		// Nothing will be written, so there is no need to wait behind another task's apply.
		if claim, err := claims.Claim(ctx, t); err != nil || claim.State == "" || isOfEarlierTry(claim, t) {
			return cmp.Or(err, store.ErrNotClaimed)
		}
	}
	// Targets come sorted, so two tasks cannot deadlock.
	for _, name := range t.Targets() {
		unlock, err := claims.Lock(ctx, name)
		if err != nil {
			return err
		}
		defer unlock()
	}
	switch claim, err := claims.Claim(ctx, t); {
	case err != nil:
		return err
	case isOfEarlierTry(claim, t):
		if err := claims.EndApply(ctx, t, store.Claim{}); err != nil {
			return err
		}
	case claim.State == task.ApplyPending && repeat != nil:
		answer := repeat(ctx)
		if stateAfter(answer) == "" && !errors.Is(answer, parts.ErrConflict) {
			// This try wrote nothing, which says nothing of the first.
			answer = fmt.Errorf("%w, and %w", answer, parts.ErrCutShort)
		}
		return endClaim(ctx, claims, t, answer, true)
	case claim.State != "":
		return earlierAnswer(ctx, claims, t, claim)
	}

	var claimed, own bool
	var notClaimed error
	answer := apply(ctx, t, func(ctx context.Context) (judgement parts.Judgement) {
		// The targets are read before the gate, so that the claim fails if one moves under a lock that was lost.
		targets, err := readTargets(ctx, claims, t)
		if judgement = gate(ctx); judgement.Proceed && !claimed {
			if notClaimed = err; err == nil {
				own, notClaimed = beginApply(ctx, claims, t, targets)
			}
			claimed = notClaimed == nil
			judgement.Proceed = claimed
		}
		return judgement
	})
	if !claimed {
		return cmp.Or(notClaimed, answer)
	}
	if own {
		return answerOfOwnClaim(ctx, claims, t, answer)
	}
	return endClaim(ctx, claims, t, answer, repeat != nil)
}

// endClaim notes an applier's answer, and returns it.
func endClaim(ctx context.Context, claims store.Claims, t task.Task, answer error, repeatable bool) error {
	if repeatable && errors.Is(answer, parts.ErrCutShort) {
		return answer
	}
	end := store.Claim{State: stateAfter(answer)}
	if end.State != "" && answer != nil {
		end.Detail = fmt.Sprintf(tryLabel, engine.FailuresOf(t)) + answer.Error()
	}
	// Where the end cannot be noted the claim remains, and a repeated step reports the apply as unknown.
	_ = engine.UntilStored(ctx, func(ctx context.Context) error { return claims.EndApply(ctx, t, end) })
	return answer
}

// tryLabel starts the detail of a failed claim, with the number of tries that had failed before it.
// That tells a step that Temporal repeats from a try that a person has asked for.
const tryLabel = "try %d: "

func tryOf(claim store.Claim) (try int, detail string) {
	// A claim of release 0.2 has no label, and is of the first try.
	_, _ = fmt.Sscanf(claim.Detail, tryLabel, &try)
	return try, strings.TrimPrefix(claim.Detail, fmt.Sprintf(tryLabel, try))
}

// isOfEarlierTry reports whether the claim is of a failure that the task has already recorded.
func isOfEarlierTry(claim store.Claim, t task.Task) bool {
	try, _ := tryOf(claim)
	return claim.State == task.ApplyFailed && try < engine.FailuresOf(t)
}

func readTargets(ctx context.Context, claims store.Claims, t task.Task) ([]store.Target, error) {
	var targets []store.Target
	for _, name := range t.Targets() {
		target, err := claims.Target(ctx, name)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func earlierAnswer(ctx context.Context, claims store.Claims, t task.Task, claim store.Claim) error {
	switch claim.State {
	case task.ApplyApplied:
		return nil
	case task.ApplyFailed:
		_, detail := tryOf(claim)
		return task.Permanent(errors.New(detail))
	case task.ApplyPending:
		if err := claims.EndApply(ctx, t, store.Claim{State: task.ApplyUnknown}); err != nil {
			return err
		}
		return fmt.Errorf("the worker stopped while it ran, and %w", parts.ErrCutShort)
	default:
		return parts.ErrCutShort
	}
}

// beginApply makes the claim, and reports whether it is in the applier's own transaction.
func beginApply(ctx context.Context, claims store.Claims, t task.Task, targets []store.Target) (own bool, err error) {
	if claim := store.OwnClaimIn(ctx); claim != nil {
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
	err := engine.UntilStored(ctx, func(ctx context.Context) (err error) {
		claim, err = claims.Claim(ctx, t)
		return err
	})
	if err != nil || claim.State == task.ApplyApplied {
		return err
	}
	return answer
}
