package activities

import (
	"context"
	"time"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Woken is how far a wake got.
type Woken = wake.Woken

// Wake tells the session that asked of a result, or of news of a running job.
// Each attempt judges the task afresh.
func (s *Steps) Wake(ctx context.Context, t task.Task) (Woken, error) {
	defer engine.Heartbeat(ctx)()
	woken, err := wake.Send(ctx, s.host, t)
	scrub := s.host.Scrubber(t.ID)
	if err != nil {
		return Woken{}, scrub.Failure(err)
	}
	if woken.Wake.State == task.WakeSent || woken.Wake.State == task.WakeAcknowledged {
		timeSinceEnd(ctx, t, metricWakeDelay, nil)
	}
	woken.Wake.Detail = scrub.Line(woken.Wake.Detail)
	if woken.Wake.State == task.WakeSent && woken.Wake.Deadline.IsZero() {
		woken.Wake.Deadline = time.Now().UTC().Add(parts.DefaultWakeDeadline)
	}
	return woken, nil
}
