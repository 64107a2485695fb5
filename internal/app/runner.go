package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

const (
	// defaultTimeout ends a job that has answered 202, has no heartbeat, and never reports.
	defaultTimeout = task.Duration(24 * time.Hour)
	// rejoinTime is how long a job whose request was cut has to show by a report that it goes on.
	rejoinTime    = 10 * time.Second
	cancelTimeout = 2 * time.Second
)

// errUnchanged leaves a job's state as it is.
var errUnchanged = errors.New("there is nothing to change")

// runner starts each attempt at a job once, under a claim in the store, and then watches the store for its
// end. The attempt belongs to no worker: if its request is cut, its reports may go on to any replica.
type runner struct {
	app
	host engine.Host
}

// Run implements parts.Runner. Between attempts it returns an error, and Temporal calls it again.
func (r runner) Run(ctx context.Context, t task.Task) (parts.Exit, error) {
	changed, stop := r.store.Watch(t.ID)
	defer stop()
	t, err := engine.WithInput(ctx, r.store, t)
	if err != nil {
		return parts.Exit{}, err
	}
	attemptID := rand.Text()
	job, err := r.change(ctx, t, func(job *store.Job) bool { return claim(t, job, attemptID) })
	if err != nil {
		return parts.Exit{}, err
	}
	link := newLink()
	if job.AttemptID == attemptID {
		link.open.Store(true)
		asked := api.AppJob{AppCall: about(api.CallJob, t), Input: t.Call.Input, Attempt: job.Progress.Attempt, AttemptID: attemptID}
		defer wait.Background(ctx, func(ctx context.Context) { r.call(ctx, t, asked, link) })()
	}
	for watched := job.AttemptID; job.Outcome == nil && job.AttemptID == watched && watched != ""; {
		select {
		case <-ctx.Done():
			return parts.Exit{}, ctx.Err()
		case <-changed:
		}
		if now, err := r.store.Job(ctx, t); err != nil || now.Revision != job.Revision {
			// While the store is down no report can be taken, so a silence shows nothing.
			if link.hear(); err == nil {
				job = now
			}
		}
		if why := giveUpOn(t, job, link); why != nil && job.Outcome == nil && job.AttemptID == watched {
			if job, err = r.giveUp(ctx, t, job, why); err != nil {
				return parts.Exit{}, err
			}
			// If the attempt goes on, that is for news that came at the last moment.
			link.hear()
		}
	}
	if job.Outcome == nil {
		return parts.Exit{}, nextTry(t, job)
	}
	return parts.Exit{Outcome: *job.Outcome, Logs: []parts.Log{parts.TextLog(job.Output)}, ResultLeftOut: job.Outcome.Kind == task.Succeeded}, nil
}

// change is engine.ChangeJob for a change that reports whether it made one. It outlasts an outage of the store.
func (r runner) change(ctx context.Context, t task.Task, change func(*store.Job) bool) (job store.Job, err error) {
	err = engine.UntilStored(ctx, func(ctx context.Context) error {
		job, err = engine.ChangeJob(ctx, r.store, t, nil, func(job *store.Job) error {
			if !change(job) {
				return errUnchanged
			}
			return nil
		})
		if errors.Is(err, errUnchanged) {
			return nil
		}
		return err
	})
	return job, err
}

func deadline(t task.Task, job store.Job) time.Time {
	return job.Since.Add(cmp.Or(t.Timeout, defaultTimeout).Std())
}

// claim begins the next attempt, if one is due.
func claim(t task.Task, job *store.Job, attemptID string) bool {
	job.Since = cmp.Or(job.Since, time.Now().UTC())
	switch {
	case job.Outcome != nil || job.AttemptID != "":
		return false
	case time.Now().After(deadline(t, *job)):
		end(job, task.TimedOut, "")
	case time.Now().Before(job.RetryAt):
		return false
	default:
		job.AttemptID, job.Detached = attemptID, false
		job.Progress.Attempt, job.Progress.Value = job.Progress.Attempt+1, nil
	}
	return true
}

// nextTry is the error for which Temporal calls Run again when the next attempt is due.
func nextTry(t task.Task, job store.Job) error {
	err := errors.New("the job is to be tried again")
	if pause := min(time.Until(job.RetryAt), time.Until(deadline(t, job))); pause > 0 {
		return task.RetryAfter(err, pause)
	}
	return err
}

var errTimedOut = errors.New("its time is up")

// giveUpOn says why an attempt counts as over although it has not said so, or returns nil.
func giveUpOn(t task.Task, job store.Job, link *link) error {
	silence := t.Call.Heartbeat
	switch cut := !link.open.Load() && !job.Detached; {
	case time.Now().After(deadline(t, job)):
		return errTimedOut
	case cut && link.silence() > rejoinTime:
		return errors.New("its request ended with no result, and no report followed")
	case silence > 0 && link.silence() > silence.Std():
		return fmt.Errorf("it was silent for %s", silence)
	}
	return nil
}

// giveUp ends an attempt, unless news of it has come since the state that was seen.
func (r runner) giveUp(ctx context.Context, t task.Task, seen store.Job, why error) (store.Job, error) {
	job, err := r.change(ctx, t, func(job *store.Job) bool {
		switch {
		case job.Outcome != nil || job.AttemptID != seen.AttemptID:
			return false
		case errors.Is(why, errTimedOut):
			job.Stopped = true
			end(job, task.TimedOut, "")
		case job.Revision != seen.Revision:
			return false
		default:
			fail(r.host, t, job, task.Lost, api.JobReport{Error: why.Error()})
		}
		return true
	})
	if err == nil && (job.Stopped || job.AttemptID != seen.AttemptID) {
		r.cancel(ctx, t, seen.AttemptID)
	}
	return job, err
}

// Stop implements parts.Runner.
func (r runner) Stop(ctx context.Context, t task.Task) error {
	job, err := r.change(ctx, t, func(job *store.Job) bool {
		if job.Outcome != nil {
			return false
		}
		job.Stopped = true
		end(job, task.Cancelled, "")
		return true
	})
	if err == nil && job.Stopped && job.AttemptID != "" {
		r.cancel(ctx, t, job.AttemptID)
	}
	return err
}

// cancel has one try. An attempt that misses it finds its request closed, and its next report refused.
func (r runner) cancel(ctx context.Context, t task.Task, attemptID string) {
	ctx, cancel := context.WithTimeout(ctx, cancelTimeout)
	defer cancel()
	_ = tell(ctx, r.address(), "cancel-"+attemptID, api.AppCancel{AppCall: about(api.CallCancel, t), AttemptID: attemptID})
}
