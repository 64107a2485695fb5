package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
)

const followPoll = 50 * time.Millisecond

// findWithLog refuses a task whose log has expired. A call has no log, so one that still runs gets its output so far as its tail.
func (d *Daemon) findWithLog(ctx context.Context, r api.TaskRequest) (task.Task, error) {
	t, err := d.calls.Find(ctx, r)
	if err == nil && t.State == task.Done && t.AtHome() && !d.Home.Task(t.ID).Has(home.RequestFile) {
		err = task.Refuse(fmt.Errorf("the log of task %s has expired: `starter show %[1]s` has its end, and `retention` says how long logs are kept", t.ID))
	}
	if err != nil || t.Call == nil || t.Outcome != nil {
		return t, err
	}
	job, err := d.engine.Store.Job(ctx, t)
	t.Tail = engine.ReadLogs([]rouse.Log{rouse.TextLog(job.Output)}, task.Succeeded, d.engine.Scrubber(t.ID), d.machine.Formats(t.ID)).Tail
	return t, err
}

// logs finds the task, and returns what streams its log with the secrets masked.
func (d *Daemon) logs(ctx context.Context, r api.LogsRequest) (func(io.Writer) error, error) {
	t, err := d.findWithLog(ctx, r.TaskRequest)
	if err != nil {
		return nil, err
	}
	if r.Match != "" {
		if err := task.ValidatePattern("match", r.Match); err != nil {
			return nil, task.Refuse(err)
		}
	}
	switch {
	case t.RunsOnFleet():
		return d.fleetLog(ctx, t, r)
	case r.Match != "":
		return d.matchingLines(ctx, t, r), nil
	case r.Tail, t.Call != nil && (!r.Follow || t.Outcome != nil):
		return d.tailSoFar(t), nil
	}
	return func(w io.Writer) error {
		masked := d.outputMasker(t.ID).Writer(w)
		log := home.LogFollower{Dir: d.Home.Task(t.ID), Offset: max(0, r.From)}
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
			if !wait.Sleep(ctx, followPoll) {
				return ctx.Err()
			}
		}
	}, nil
}

func (d *Daemon) outputMasker(id task.ID) *secret.Masker {
	return secret.NewMasker(d.secrets(id)).ForOutput(d.machine.Formats(id))
}

func (d *Daemon) jobIsOver(id task.ID) bool {
	t, open := d.machine.OpenTask(id)
	return !open || t.Outcome != nil
}

// matchingLines returns what writes the lines around a log's first match, or nothing if there is none.
func (d *Daemon) matchingLines(ctx context.Context, t task.Task, r api.LogsRequest) func(io.Writer) error {
	return func(w io.Writer) error {
		logs, err := d.machine.AwaitLine(ctx, t.ID, r.Match, func() bool { return !r.Follow || d.jobIsOver(t.ID) })
		return errors.Join(err, d.writeEnds(w, t.ID, logs))
	}
}

// tailSoFar returns what writes the end of a job's output as it stands.
func (d *Daemon) tailSoFar(t task.Task) func(io.Writer) error {
	return func(w io.Writer) error {
		if !t.RunsHere() || t.Outcome != nil {
			_, err := fmt.Fprintln(w, t.Tail)
			return err
		}
		return d.writeEnds(w, t.ID, d.machine.OutputSoFar(t.ID))
	}
}

// writeEnds writes the masked end of each log, as a task's tail has them, and closes it.
func (d *Daemon) writeEnds(w io.Writer, id task.ID, logs []rouse.Log) (err error) {
	if tail := engine.ReadLogs(logs, task.Succeeded, d.engine.Scrubber(id), d.machine.Formats(id)).Tail; tail != "" {
		_, err = fmt.Fprintln(w, tail)
	}
	return err
}
