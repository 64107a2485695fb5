package local

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/supervisor"
	"github.com/rouse/rouse/task"
)

// Run implements rouse.Runner.
func (m *Machine) Run(ctx context.Context, t task.Task) (rouse.Exit, error) {
	job, err := m.loadJob(t)
	if task.IsRefused(err) && (t.Log == "" || t.On != "") {
		return rouse.Exit{Outcome: task.Outcome{Kind: task.NotStarted, Detail: err.Error(), EndedAt: time.Now().UTC()}}, nil
	}
	if err != nil {
		return rouse.Exit{}, task.Permanent(err)
	}
	attached, detach := context.WithCancelCause(ctx)
	defer detach(nil)
	if job.spec.Stall > 0 && !t.Stalled {
		go job.awaitSilence(attached, func() { detach(errStalled) })
	}
	sifting := sift(job.dir)
	defer sifting.stop()
	record, err := m.launcher.Run(attached, job.dir)
	if err != nil && errors.Is(context.Cause(attached), errStalled) {
		return rouse.Exit{Stalled: true, Logs: job.logs(supervisor.Exit{LogSize: math.MaxInt64, Outcome: task.Outcome{StartedAt: job.launchedAt()}})}, nil
	}
	if err != nil {
		return rouse.Exit{}, err
	}
	m.workspace.JobEnded(t.ID, record.Outcome.EndedAt)
	if t.Dir != "" && job.spec.Dir == job.dir.Path(home.WorkDir) {
		record.Outcome.Detail = strings.TrimSpace(record.Outcome.Detail + " It ran in an empty directory, as its runner has no " + t.Dir + ".")
	}
	result, err := readResult(job.dir, task.MaxResultBytes)
	travels := err == nil && task.FitsInResult(string(result))
	if !travels && t.On != "" && t.Delivery.Apply != "" && record.Outcome.Kind == task.Succeeded {
		// The apply runs at home, where it would find no result at all.
		record.Outcome.Kind = task.Failed
		record.Outcome.Detail = strings.TrimSpace(fmt.Sprintf("%s Its result is not text of up to %d KiB, and cannot come home to be applied: store it, and have the apply fetch it.",
			record.Outcome.Detail, task.MaxResultBytes>>10))
	}
	return rouse.Exit{Outcome: record.Outcome, Logs: sifting.handOver(job.logs(record)), Result: string(result)}, nil
}

// Stop implements rouse.Runner.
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
