package activities

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/store"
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
func (s *Steps) Record(ctx context.Context, r Recording) (recorded Recorded, err error) {
	defer heartbeat(ctx)()
	t := r.Task
	t.Run = activity.GetInfo(ctx).WorkflowExecution.RunID
	if r.TakesBack && s.host.Store != nil {
		// This comes first, since the mark would make the failed wake read as acknowledged.
		if err := takeBack(ctx, s.host.Store, t); err != nil {
			return Recorded{}, s.host.scrubber(t.ID).failure(err)
		}
	}
	stored, err := Put(ctx, s.host, t)
	if err == nil && !stored {
		s.host.retellChange(ctx, t.ID)
	}
	if err != nil || !stored {
		return Recorded{Outdated: err == nil}, s.host.scrubber(t.ID).failure(err)
	}
	if t.Revision++; r.MovesInbox {
		TellChange(ctx, s.host, t.LastChange())
	}
	if r.FirstVerdict {
		countVerdict(ctx, t)
	}
	if s.host.Store == nil {
		return recorded, nil
	}
	if r.NewNotice {
		measureDelivery(ctx, Delivery{Channel: task.Inbox, ID: t.Notices[len(t.Notices)-1].ID, Task: t})
	}
	if t.Wake != nil && t.Wake.State == task.WakeSent {
		known, _ := s.host.Store.Get(ctx, t.ID)
		recorded.SessionHas = known.SessionHas
	}
	return recorded, nil
}

// Put makes t the record after the one whose revision it has. It reports false if the store has a later one.
func Put(ctx context.Context, h Host, t task.Task) (stored bool, err error) {
	t.Revision++
	if h.Store != nil {
		if stored, err := h.Store.Put(ctx, t, t.Revision-1); !stored {
			return false, err
		}
	}
	h.tellRecorder(ctx, t)
	return true, nil
}

// tellRecorder only logs a failure, since a recorder must not hold back a notice.
func (h Host) tellRecorder(ctx context.Context, t task.Task) {
	if h.Recorder == nil {
		return
	}
	if err := h.Recorder.Record(ctx, t); err != nil {
		Logger(h).Warn("the recorder failed", "task", t.ID, "error", h.scrubber(t.ID).line(err.Error()))
	}
}

// Logger returns the host's logger.
func Logger(h Host) *slog.Logger { return cmp.Or(h.Logger, slog.Default()) }

// storePatience is long enough for a database to restart.
const storePatience = time.Minute

// untilStored repeats a write that notes something that has already happened.
// Temporal's retry cannot serve here, since it would repeat the whole step.
func untilStored(ctx context.Context, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	for {
		err := write(ctx)
		if err == nil || !Sleep(ctx, time.Second) {
			return err
		}
	}
}

// Await returns the first record of a task for which done holds.
func Await(ctx context.Context, s store.Store, id task.ID, done func(task.Task) bool) (task.Task, error) {
	changed, stop := s.Watch(id)
	defer stop()
	for {
		if t, err := s.Get(ctx, id); err != nil || done(t) {
			return t, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return task.Task{}, ctx.Err()
		}
	}
}
