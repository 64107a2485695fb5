package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/supervisor"
	"github.com/rouse/rouse/task"
)

// clockSlack allows for file times that are coarser than the clock.
const clockSlack = 2 * time.Second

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
	travels := err == nil && utf8.Valid(result) && !bytes.ContainsRune(result, 0)
	if !travels && t.On != "" && t.Delivery.Apply != "" && record.Outcome.Kind == task.Succeeded {
		// The apply runs at home, where it would find no result at all.
		record.Outcome.Kind = task.Failed
		record.Outcome.Detail = strings.TrimSpace(fmt.Sprintf("%s Its result is not text of up to %d KiB, and cannot come home to be applied: store it, and have the apply fetch it.",
			record.Outcome.Detail, task.MaxResultBytes>>10))
	}
	return rouse.Exit{Outcome: record.Outcome, Logs: job.logs(record), Result: string(result)}, nil
}

func (j job) logs(record supervisor.Exit) []rouse.Log {
	var logs []rouse.Log
	log, err := openLog(j.dir.Path(home.LogFile))
	if log.Size = min(log.Size, record.LogSize); err == nil {
		logs = append(logs, log.Log)
	}
	if len(record.Unlogged) > 0 {
		logs = append(logs, rouse.TextLog(string(record.Unlogged)))
	}
	if started := record.Outcome.StartedAt; j.spec.TailFile != "" && !started.IsZero() {
		logs = append(logs, j.tailFile(started, log.Size > 0))
	}
	return logs
}

var errStalled = errors.New("the job has gone quiet")

func (j job) launchedAt() time.Time {
	if claim, err := os.Stat(j.dir.Path(home.LaunchClaim)); err == nil {
		return claim.ModTime()
	}
	return time.Now()
}

// awaitSilence calls silent once neither of the job's logs has grown for its stall time.
func (j job) awaitSilence(ctx context.Context, silent func()) {
	for {
		last := j.launchedAt()
		for _, path := range []string{j.dir.Path(home.LogFile), j.tailPath()} {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(last) {
				last = info.ModTime()
			}
		}
		left := j.spec.Stall.Std() - time.Since(last)
		if left <= 0 {
			silent()
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
	}
}

func (j job) tailPath() string {
	if filepath.IsAbs(j.spec.TailFile) {
		return j.spec.TailFile
	}
	return filepath.Join(j.spec.Dir, j.spec.TailFile)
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

type fileLog struct {
	rouse.Log
	file     *os.File
	modified time.Time
}

// openLog opens a file that the job controls, and so may have made a FIFO.
func openLog(path string) (fileLog, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return fileLog{}, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil {
		return fileLog{}, errors.Join(err, file.Close())
	}
	return fileLog{Log: rouse.Log{Content: file, Size: info.Size()}, file: file, modified: info.ModTime()}, nil
}

// tailFile opens the job's own log. One left by an earlier run must not pass for the result.
func (j job) tailFile(started time.Time, afterOutput bool) rouse.Log {
	spec := j.spec
	log, err := openLog(j.tailPath())
	if err != nil {
		return rouse.Log{Heading: "no tail file: " + err.Error(), Content: bytes.NewReader(nil)}
	}
	slack := clockSlack
	if log.modified.Nanosecond() != 0 {
		// The kernel stamps files from a clock that lags by up to a tick.
		slack = 10 * time.Millisecond
	}
	switch {
	// An adopted job may have written its all before it was adopted.
	case log.modified.Before(started.Add(-slack)) && spec.Adopted == nil:
		log.Heading, log.Size = "the job did not write to "+spec.TailFile, 0
	case afterOutput:
		log.Heading = "the end of " + spec.TailFile
	}
	return log.Log
}

// readResult returns what the job wrote to ROUSE_RESULT, or an error if it is over the limit.
func readResult(dir home.TaskDir, limit int64) ([]byte, error) {
	result, err := openLog(dir.Path(home.ResultFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer result.file.Close()
	if result.Size > limit {
		return nil, fmt.Errorf("the result is %d bytes, over the limit of %d", result.Size, limit)
	}
	return io.ReadAll(io.LimitReader(result.file, limit))
}
