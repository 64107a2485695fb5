package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/supervisor"
	"github.com/rouse/rouse/task"
)

// clockSlack allows for file times that are coarser than the clock.
const clockSlack = 2 * time.Second

// Run implements rouse.Runner.
func (m *Machine) Run(ctx context.Context, t task.Task) (rouse.Exit, error) {
	job, err := m.load(t)
	if _, refused := errors.AsType[*task.RefusedError](err); refused && t.Log == "" {
		return rouse.Exit{Outcome: task.Outcome{Kind: task.NotStarted, Detail: err.Error()}}, nil
	}
	if err != nil {
		return rouse.Exit{}, task.Permanent(err)
	}
	record, err := m.launcher.Run(ctx, job.dir)
	if err != nil {
		return rouse.Exit{}, err
	}
	m.workspace.JobEnded(t.ID, record.Outcome.EndedAt)

	exit := rouse.Exit{Outcome: record.Outcome}
	if log, err := openLog(job.dir.Path(home.LogFile)); err == nil {
		log.Size = min(log.Size, record.LogSize)
		exit.Logs = append(exit.Logs, log.Log)
	}
	if len(record.Unlogged) > 0 {
		exit.Logs = append(exit.Logs, rouse.Log{Content: bytes.NewReader(record.Unlogged), Size: int64(len(record.Unlogged))})
	}
	if job.spec.TailFile != "" && !record.Outcome.StartedAt.IsZero() {
		exit.Logs = append(exit.Logs, tailFile(job.spec, record.Outcome.StartedAt, record.LogSize > 0))
	}
	result, _ := readResult(job.dir, task.MaxResultBytes)
	exit.Result = string(result)
	return exit, nil
}

// Stop implements rouse.Runner.
func (m *Machine) Stop(ctx context.Context, t task.Task) error {
	job, err := m.load(t)
	if _, refused := errors.AsType[*task.RefusedError](err); refused {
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
func tailFile(spec task.Spec, started time.Time, afterOutput bool) rouse.Log {
	path := spec.TailFile
	if !filepath.IsAbs(path) {
		path = filepath.Join(spec.Dir, path)
	}
	log, err := openLog(path)
	if err != nil {
		return rouse.Log{Heading: "no tail file: " + err.Error(), Content: bytes.NewReader(nil)}
	}
	slack := clockSlack
	if log.modified.Nanosecond() != 0 {
		// The kernel stamps files from a clock that lags by up to a tick.
		slack = 10 * time.Millisecond
	}
	switch {
	case log.modified.Before(started.Add(-slack)):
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
