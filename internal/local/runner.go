package local

import (
	"context"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Run implements parts.Runner.
func (m *Machine) Run(ctx context.Context, t task.Task) (parts.Exit, error) {
	job, err := m.loadJob(t)
	if task.IsRefused(err) && !t.AtHome() {
		return parts.Exit{Outcome: task.Outcome{Kind: task.NotStarted, Detail: err.Error(), EndedAt: time.Now().UTC()}}, nil
	}
	if err != nil {
		return parts.Exit{}, task.Permanent(err)
	}
	attached, detach := context.WithCancel(ctx)
	defer detach()
	job.watchForSecrets(attached)
	sifting := sift(job.dir)
	defer sifting.stop()
	record, event, err := m.launcher.RunUntil(attached, job.dir, eventsDue(t)...)
	if err != nil {
		return parts.Exit{}, err
	}
	if event != nil {
		return job.exitFor(*event, record), nil
	}
	m.workspace.JobEnded(t.ID, record.Outcome.EndedAt)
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
