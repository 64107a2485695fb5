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

// Woken is how far a wake got, and the verdict that it carried, if it got as far as the gate.
type Woken struct {
	Wake    task.Wake         `json:"wake"`
	Verdict *envelope.Verdict `json:"verdict,omitempty"`
}

func skipped(why string) Woken { return Woken{Wake: task.Wake{State: task.WakeSkipped, Detail: why}} }

// Wake tells the session that asked of a result, or of news of a running job.
// Each attempt judges the task afresh.
func (s *Steps) Wake(ctx context.Context, t task.Task) (woken Woken, err error) {
	defer heartbeat(ctx)()
	merging, merges := s.host.Waker.(*MergingWaker)
	switch {
	case s.host.Waker == nil:
		err = task.Permanent(errors.New("this worker has no waker"))
	case merges && s.host.Store != nil:
		woken, err = sessionWakes{s.host, merging}.wake(ctx, t)
	case !merges && t.Outcome == nil:
		woken = skipped("this worker's waker takes only results")
	default:
		woken, err = s.host.wakeAlone(ctx, t)
	}
	scrub := s.host.scrubber(t.ID)
	if err != nil {
		return Woken{}, scrub.failure(err)
	}
	if woken.Wake.State == task.WakeSent || woken.Wake.State == task.WakeAcknowledged {
		timeSinceEnd(ctx, t, MetricWakeDelay, nil)
	}
	woken.Wake.Detail = scrub.line(woken.Wake.Detail)
	if woken.Wake.State == task.WakeSent && woken.Wake.Deadline.IsZero() {
		woken.Wake.Deadline = time.Now().UTC().Add(DefaultWakeDeadline)
	}
	return woken, nil
}

func (h Host) wakeAlone(ctx context.Context, t task.Task) (Woken, error) {
	// A host's waker may call the gate from another goroutine.
	var last atomic.Pointer[Judgement]
	wake, err := h.Waker.Wake(ctx, t, func(ctx context.Context) Judgement {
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
func JudgeForSession(ctx context.Context, h Host, t task.Task) Judgement {
	var judgement Judgement
	if t.ApplyRan() || t.Outcome == nil {
		// The verdict stands, or is still to come, but the conversation may have been cleared.
		conversation := t
		conversation.Envelope = slices.DeleteFunc(slices.Clone(t.Envelope), func(f envelope.Facet) bool { return f.Kind != envelope.Conversation })
		conversation.Delivery.Apply, conversation.Contract.Kind = "", ""
		judgement = Judgement{Task: t, Delta: h.judge(ctx, conversation, AtDelivery).Delta}
	} else {
		judgement = h.judge(ctx, t, AtDelivery)
	}
	judgement.Proceed = WhyNotWoken(judgement.Task.Verdict, judgement.Delta) == ""
	return judgement
}

// WhyNotWoken returns "" if the session may hear of a task with this verdict and these changes.
func WhyNotWoken(verdict *envelope.Verdict, changes envelope.Delta) string {
	if verdict != nil && verdict.Class == envelope.Discard {
		return WasOvertaken
	}
	for _, change := range changes {
		// Not even a classifier, or doubt, sends a wake into another conversation.
		if change.Kind == envelope.Conversation {
			return change.Reason
		}
	}
	return ""
}

// WasOvertaken is the reason why a discarded result gets no apply, wake or report.
const WasOvertaken = "the result was overtaken"
