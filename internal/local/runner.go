package local

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// handOver is how long after a job's end its workflow may take to record it.
const handOver = 5 * time.Second

// IsAttached reports whether this process is watching a job, or has just seen its end.
func (m *Machine) IsAttached(id task.ID) bool { return m.attached.Held(id) }

// HoldInput starts the supervisor of a task whose input is a stream. It holds the
// stream until the job is due, whatever becomes of this process.
func (m *Machine) HoldInput(id task.ID, stream *os.File) error {
	return m.launcher.StandBy(m.Dir(id), m.Dir(id), stream)
}

// Run implements parts.Runner.
func (m *Machine) Run(ctx context.Context, t task.Task) (parts.Exit, error) {
	job, err := m.loadJob(t)
	if task.IsRefused(err) && !t.AtHome() {
		return parts.Exit{Outcome: task.Outcome{Kind: task.NotStarted, Detail: err.Error(), EndedAt: time.Now().UTC()}}, nil
	}
	if err != nil {
		return parts.Exit{}, task.Permanent(err)
	}
	release := m.attached.Hold(t.JobID())
	attached, detach := context.WithCancel(ctx)
	defer detach()
	job.watchForSecrets(attached)
	sifting := sift(job.dir)
	defer sifting.stop()
	record, event, err := m.launcher.RunUntil(attached, job.dir, eventsDue(t)...)
	if err != nil {
		release()
		return parts.Exit{}, err
	}
	time.AfterFunc(handOver, release)
	if event != nil {
		return job.exitFor(*event, record), nil
	}
	if t.JobID() != t.ID {
		// No record here will say when a fleet's task is done, and nothing more of it runs here.
		m.retireIn(handOver, t.JobID())
	} else if !m.isShared() {
		m.workspace.JobEnded(t.ID, record.Outcome.EndedAt)
	}
	if t.Dir != "" && job.spec.Dir == job.dir.Path(home.WorkDir) {
		record.Outcome.Detail = strings.TrimSpace(record.Outcome.Detail + " It ran in an empty directory, as its runner has no " + t.Dir + ".")
	}
	limit := int64(task.MaxExactResultBytes)
	if t.AtHome() {
		// Its apply reads the file here, so a large result need not be copied to the store.
		limit = task.MaxResultBytes
	}
	result, err := readResult(job.dir, limit)
	return parts.Exit{Outcome: record.Outcome, Logs: sifting.handOver(job.logs(record)), Result: string(result), ResultLeftOut: err != nil}, nil
}

// Stop implements parts.Runner.
func (m *Machine) Stop(ctx context.Context, t task.Task) error {
	job, err := m.loadJob(t)
	if task.IsRefused(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return supervisor.Stop(ctx, job.dir)
}
