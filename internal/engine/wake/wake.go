// Package wake words the messages to a session, merges them, and keeps them within a budget.
package wake

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Woken is how far a wake got, and the verdict that it carried, if it got as far as the gate.
type Woken struct {
	Wake    task.Wake         `json:"wake"`
	Verdict *envelope.Verdict `json:"verdict,omitempty"`
}

func skipped(why string) Woken { return Woken{Wake: task.Wake{State: task.WakeSkipped, Detail: why}} }

// Send tells the session that asked of a result, or of news of a running job.
func Send(ctx context.Context, h engine.Host, t task.Task) (woken Woken, err error) {
	merging, merges := h.Waker.(*parts.MergingWaker)
	switch {
	case h.Waker == nil:
		err = task.Permanent(errors.New("this worker has no waker"))
	case merges && h.HasStore():
		woken, err = sessionWakes{h, merging}.wake(ctx, t)
	case !merges && t.Outcome == nil:
		woken = skipped("this worker's waker takes only results")
	default:
		woken, err = wakeAlone(ctx, h, t)
	}
	return woken, err
}

func wakeAlone(ctx context.Context, h engine.Host, t task.Task) (Woken, error) {
	// A host's waker may call the gate from another goroutine.
	var last atomic.Pointer[parts.Judgement]
	wake, err := h.Waker.Wake(ctx, t, func(ctx context.Context) parts.Judgement {
		judgement := JudgeForSession(ctx, h, t)
		last.Store(&judgement)
		return judgement
	})
	woken := Woken{Wake: wake}
	if judgement := last.Load(); judgement != nil {
		if !judgement.Proceed {
			woken, err = skipped(WhyNotWoken(judgement.Task.Verdict, judgement.Delta)), nil
		}
		woken.Verdict = judgement.Task.Verdict
	}
	return woken, err
}

// JudgeForSession judges a task for the session that asked.
func JudgeForSession(ctx context.Context, h engine.Host, t task.Task) parts.Judgement {
	var judgement parts.Judgement
	if t.ApplyRan() || t.Outcome == nil {
		// The verdict stands, or is still to come, but the conversation may have been cleared.
		conversation := t
		conversation.Envelope = slices.DeleteFunc(slices.Clone(t.Envelope), func(f envelope.Facet) bool { return f.Kind != envelope.Conversation })
		conversation.Delivery.Apply, conversation.Contract.Kind = "", ""
		judgement = parts.Judgement{Task: t, Delta: gate.Judge(ctx, h, conversation, parts.AtDelivery).Delta}
	} else {
		judgement = gate.Judge(ctx, h, t, parts.AtDelivery)
	}
	judgement.Proceed = WhyNotWoken(judgement.Task.Verdict, judgement.Delta) == ""
	return judgement
}

// WhyNotWoken returns "" if the session may hear of a task with this verdict and these changes.
func WhyNotWoken(verdict *envelope.Verdict, changes envelope.Delta) string {
	if verdict != nil && verdict.Class == envelope.Discard {
		return gate.WasOvertaken
	}
	for _, change := range changes {
		// Not even a classifier, or doubt, sends a wake into another conversation.
		if change.Kind == envelope.Conversation {
			return change.Reason
		}
	}
	return ""
}
