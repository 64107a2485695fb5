package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// pollPatience is how long a result's wake waits for its caller's next poll.
const pollPatience = 10 * time.Second

// poll answers the caller of a task that it polls for, as an MCP client does.
// The answer that has the result takes the place of the wake.
func (d *Daemon) poll(ctx context.Context, r api.TaskRequest) (task.Task, error) {
	id := task.ID(r.ID)
	if !d.isPolled(id) {
		return task.Task{}, fmt.Errorf("%w: none that is polled has the ID %.80q", task.ErrNotFound, r.ID)
	}
	d.awaitPoll(id)
	t, err := d.tasks.Get(ctx, id)
	// A caller that has left will not get this answer.
	if err = errors.Join(err, ctx.Err()); err == nil && t.Settled() {
		d.markDelivered(ctx, t, r.Reader)
	}
	return t, err
}

func (d *Daemon) isPolled(id task.ID) bool {
	request, _ := d.machine.Dir(id).Request()
	return request.Polled
}

// awaitPoll gives a task's caller time to poll before the result's wake may go.
func (d *Daemon) awaitPoll(id task.ID) { time.AfterFunc(pollPatience, d.polled.Hold(id)) }

// nextPollHasResult holds for a task whose job has ended, and whose caller is still polling.
func (d *Daemon) nextPollHasResult(id task.ID) bool {
	if !d.polled.Held(id) {
		return false
	}
	// A poll brings only the result, so news of a running job still needs its wake.
	t, err := d.ledger.Get(context.Background(), id)
	return err != nil || t.Outcome != nil
}

// markDelivered marks a result that is on its way to its own session, as a `starter show` from there would.
func (d *Daemon) markDelivered(ctx context.Context, t task.Task, reader task.SessionID) {
	d.noteGiven(cmp.Or(reader, t.Session), t, (*session.State).Queue)
	if err := errors.Join(d.tasks.MarkRead(ctx, t), d.tasks.Acknowledge(ctx, t.ID)); err != nil {
		d.Logger.Warn("a read mark was not stored", "task", t.ID, "error", err)
	}
}
