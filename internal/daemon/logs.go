package daemon

import (
	"context"
	"io"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/tail"
	"github.com/rouse/rouse/task"
)

const followPoll = 50 * time.Millisecond

// logs finds the task, and returns what streams its log with the secrets masked.
func (d *Daemon) logs(ctx context.Context, r api.LogsRequest) (func(io.Writer) error, error) {
	t, err := d.find(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	if t.On != "" && t.Call == nil {
		if r.Last > 0 {
			// A glance at the latest output is not worth a round of workflows.
			return func(w io.Writer) error { _, err := io.WriteString(w, t.Tail); return err }, nil
		}
		log, err := d.tasks.OpenLog(ctx, t.ID, r.Follow)
		return func(w io.Writer) error { _, err := io.Copy(w, log); return err }, err
	}
	return func(w io.Writer) error {
		masked := tail.NewMasker(d.secrets(t.ID)).Writer(w)
		log := home.LogFollower{Dir: d.Home.Task(t.ID)}
		if r.Last > 0 {
			log.SkipToLast(r.Last)
		}
		for {
			// Asked before the copy, so that the last copy has it all.
			over := !r.Follow || d.jobIsOver(t.ID)
			if err := log.CopyTo(masked); err != nil {
				return err
			}
			if over {
				return masked.Flush()
			}
			if !sleep(ctx, followPoll) {
				return ctx.Err()
			}
		}
	}, nil
}

func (d *Daemon) jobIsOver(id task.ID) bool {
	t, open := d.records.ifOpen(id)
	return !open || t.Outcome != nil
}
