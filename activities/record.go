package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/task"
)

// Recording is a task's next record. Its revision is that of the record that it was made from.
type Recording struct {
	Task task.Task `json:"task"`
	// FirstVerdict and NewNotice say what is new in it, for the metrics.
	FirstVerdict bool `json:"first_verdict,omitempty"`
	NewNotice    bool `json:"new_notice,omitempty"`
	// MovesInbox says that the host is to hear of it.
	MovesInbox bool `json:"moves_inbox,omitempty"`
	// TakesBack says that a turn has died with the result, so the session no longer has it.
	TakesBack bool `json:"takes_back,omitempty"`
}

// Recorded is the answer to a Recording.
type Recorded struct {
	// Outdated is set if nothing was stored, since the store has a later record.
	// Temporal can take a workflow back, but not what people were told, so the store's record wins.
	Outdated bool `json:"outdated,omitempty"`
	// SessionHas is the store's mark, for a task whose wake waits for an answer.
	SessionHas bool `json:"session_has,omitempty"`
}

// Record stores a task's next record, and hands it to the host's recorder.
func (s *Steps) Record(ctx context.Context, r Recording) (Recorded, error) {
	defer engine.Heartbeat(ctx)()
	recorded, err := s.record(ctx, r)
	if err != nil {
		// No failure of the store is final, since nothing else would bring the result to the inbox.
		return Recorded{}, errors.New(s.host.Scrubber(r.Task.ID).Line(err.Error()))
	}
	return recorded, nil
}

func (s *Steps) record(ctx context.Context, r Recording) (recorded Recorded, err error) {
	t := r.Task
	t.Run = activity.GetInfo(ctx).WorkflowExecution.RunID
	if r.TakesBack {
		// This comes first, since the mark would make the failed wake read as acknowledged.
		if err := wake.TakeBack(ctx, s.host.Store, t); err != nil {
			return recorded, err
		}
	}
	if stored, err := engine.Put(ctx, s.host, t); err != nil {
		return recorded, err
	} else if !stored {
		s.host.RetellChange(ctx, t.ID)
		return Recorded{Outdated: true}, nil
	}
	if t.Revision++; r.MovesInbox {
		engine.TellChange(ctx, s.host, t.LastChange())
	}
	if r.FirstVerdict {
		countVerdict(ctx, t)
	}
	if r.NewNotice {
		for _, send := range s.host.Inbox {
			measureDelivery(ctx, Delivery{Channel: send.Channel, ID: t.Notices[len(t.Notices)-1].ID, Task: t})
		}
	}
	if t.Wake != nil && t.Wake.State == task.WakeSent {
		known, _ := s.host.Store.Get(ctx, t.ID)
		recorded.SessionHas = known.SessionHas
	}
	return recorded, nil
}
