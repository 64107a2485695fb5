package activities

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// DefaultWakeDeadline is how long a sent wake may go unacknowledged before the
// human is told, where the waker sets no deadline of its own.
const DefaultWakeDeadline = 5 * time.Minute

// Woken is how far a wake got, and the verdict that it carried.
type Woken struct {
	Wake    task.Wake        `json:"wake"`
	Verdict envelope.Verdict `json:"verdict"`
}

// Wake tells the session that asked. Each attempt judges the task afresh.
func (s *Steps) Wake(ctx context.Context, t task.Task) (Woken, error) {
	defer heartbeat(ctx)()
	scrub := s.host.scrubber(t.ID)
	if s.host.Waker == nil {
		return Woken{}, scrub.failure(task.Permanent(errors.New("this worker has no waker")))
	}
	// A waker that merges wakes calls the gate from another goroutine.
	var last atomic.Pointer[Judgement]
	wake, err := s.host.Waker.Wake(ctx, t, func(ctx context.Context) Judgement {
		judgement := JudgeForSession(ctx, s.host, t)
		last.Store(&judgement)
		return judgement
	})
	woken := Woken{Wake: wake, Verdict: *t.Verdict}
	if judgement := last.Load(); judgement != nil {
		woken.Verdict = *judgement.Task.Verdict
		if !judgement.Proceed {
			woken.Wake = task.Wake{State: task.WakeSkipped, Detail: whyNotWoken(*judgement)}
			return woken, nil
		}
	}
	if err != nil {
		return Woken{}, scrub.failure(err)
	}
	if wake.State == task.WakeSent || wake.State == task.WakeAcknowledged {
		timeSinceEnd(ctx, t, MetricWakeDelay, nil)
	}
	woken.Wake.Detail = scrub.line(wake.Detail)
	if wake.State == task.WakeSent && wake.Deadline.IsZero() {
		woken.Wake.Deadline = time.Now().UTC().Add(DefaultWakeDeadline)
	}
	return woken, nil
}

// JudgeForSession judges a task for the session that asked.
func JudgeForSession(ctx context.Context, h Host, t task.Task) Judgement {
	var judgement Judgement
	if t.ApplyRan() {
		// The verdict stands, but the conversation may still have been cleared.
		conversation := t
		conversation.Envelope = slices.DeleteFunc(slices.Clone(t.Envelope), func(f envelope.Facet) bool { return f.Kind != envelope.Conversation })
		conversation.Delivery.Apply = ""
		judgement = Judgement{Task: t, Delta: h.judge(ctx, conversation, AtDelivery).Delta}
	} else {
		judgement = h.judge(ctx, t, AtDelivery)
	}
	judgement.Proceed = whyNotWoken(judgement) == ""
	return judgement
}

func whyNotWoken(j Judgement) string {
	if j.Task.Verdict.Class == envelope.Discard {
		return WasOvertaken
	}
	for _, change := range j.Delta {
		// Not even a classifier, or doubt, sends a wake into another conversation.
		if change.Kind == envelope.Conversation {
			return change.Reason
		}
	}
	return ""
}

// WasOvertaken is the reason why a discarded result gets no apply, wake or report.
const WasOvertaken = "the result was overtaken"

// WasCleared is the verdict's reason for a conversation that has ended, which is not woken.
const WasCleared = "the conversation was cleared or replaced"
