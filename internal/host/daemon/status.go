package daemon

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/task"
)

// Load counts the work that is under way.
type Load struct{ Jobs, Delivering, Undelivered int }

// Load returns the home's load as it is now.
func (d *Daemon) Load() Load {
	var load Load
	for _, t := range d.machine.OpenTasks() {
		if t.Outcome == nil {
			load.Jobs++
		} else {
			load.Delivering++
		}
		for _, notice := range t.Notices {
			if slices.ContainsFunc(notice.Sends, func(send task.Send) bool { return send.State == task.SendPending }) {
				load.Undelivered++
			}
		}
	}
	return load
}

func (d *Daemon) status(ctx context.Context, _ api.None) (api.StatusReply, error) {
	status := api.StatusReply{
		Running: true, PID: os.Getpid(), Home: string(d.Home), Version: install.Version(), Started: d.started,
		Temporal: d.Address, Namespace: d.Namespace, TaskQueue: d.TaskQueue(), Problems: d.notifier.problems(),
	}
	load := d.Load()
	status.Jobs, status.Delivering = load.Jobs, load.Delivering
	inbox, inboxErr := d.tasks.Count(ctx, task.Filter{Inbox: true, AllOwners: true})
	status.Inbox = inbox
	for _, err := range []error{d.configs.Fault(d.configPath), d.replica.Fault(), inboxErr, d.ledgerProblem(), d.Home.CheckSpace()} {
		if err != nil {
			status.Problems = append(status.Problems, err.Error())
		}
	}
	return status, nil
}

func (d *Daemon) stats(ctx context.Context, r api.StatsRequest) (task.Stats, error) {
	var since time.Time
	if r.Since > 0 {
		since = time.Now().Add(-r.Since.Std())
	}
	return d.ledger.Stats(ctx, since)
}
