package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/task"
)

const (
	// startsAtOnce keeps a burst of dispatches from crowding out the notices of earlier ones.
	startsAtOnce = 4
	// clusterAnswer is how long `run` waits to hear that a cluster has the task.
	clusterAnswer = 3 * time.Second

	// A stop waits this long for the next of its loose ends to be tied, and looks this often.
	stopPatience = 2 * time.Second
	stopPoll     = 5 * time.Millisecond
)

// start begins the workflow of a task that the ledger has, and reports false
// if a cluster does not answer. The sweep makes up for a start that fails, so
// nobody waits for the embedded server, which is up for as long as we are.
func (d *Daemon) start(t task.Task) bool {
	started := make(chan bool, 1)
	go func() {
		d.starting <- struct{}{}
		defer func() { <-d.starting }()
		ctx, cancel := context.WithTimeout(context.Background(), signalTimeout)
		defer cancel()
		err := d.tasks.Start(ctx, t)
		ok := err == nil || errors.Is(err, rouse.ErrAlreadyStarted)
		if started <- ok; !ok {
			d.Logger.Warn("a workflow did not start", "task", t.ID, "error", err)
		}
	}()
	if d.Address == Embedded {
		return true
	}
	select {
	case ok := <-started:
		return ok
	case <-time.After(clusterAnswer):
		return false
	}
}

// tieLooseEnds holds a stop while tasks are at a point where no supervisor would
// bring a worker back: before the launch, or between the exit and the notice.
func (d *Daemon) tieLooseEnds() {
	fewest, since := -1, time.Now()
	for time.Since(since) < stopPatience {
		loose := len(slices.DeleteFunc(d.records.open(), func(t task.Task) bool { return !d.isLoose(t) }))
		if loose == 0 {
			return
		}
		if fewest < 0 || loose < fewest {
			fewest, since = loose, time.Now()
		}
		time.Sleep(stopPoll)
	}
}

func (d *Daemon) isLoose(t task.Task) bool {
	if t.Outcome != nil {
		return slices.ContainsFunc(t.Notices, func(notice task.Issued) bool {
			return notice.Sends == nil || slices.ContainsFunc(notice.Sends, func(send task.Send) bool { return send.State == task.SendPending && send.Error == "" })
		})
	}
	dir := d.Home.Task(t.ID)
	waitsItsTurn := t.Waits && t.State == task.Queued
	return t.On == "" && t.Call == nil && !waitsItsTurn && (!dir.Has(home.LaunchClaim) || dir.Has(home.ExitFile))
}
