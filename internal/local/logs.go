package local

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/parts"
)

// clockSlack allows for file times that are coarser than the clock.
const clockSlack = 2 * time.Second

func (j job) logs(record supervisor.Exit) []parts.Log {
	var logs []parts.Log
	log, err := openLog(j.dir.Path(home.LogFile))
	if log.Size = min(log.Size, record.LogSize); err == nil {
		// Secrets has its labelled values.
		log.Searched = true
		logs = append(logs, log.Log)
	}
	if len(record.Unlogged) > 0 {
		logs = append(logs, parts.TextLog(string(record.Unlogged)))
	}
	if started := record.Outcome.StartedAt; j.spec.TailFile != "" && !started.IsZero() {
		logs = append(logs, j.tailFile(started, log.Size > 0))
	}
	return logs
}

type fileLog struct {
	parts.Log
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
	return fileLog{Log: parts.Log{Content: file, Size: info.Size()}, file: file, modified: info.ModTime()}, nil
}

// tailFile opens the job's own log. One left by an earlier run must not pass for the result.
func (j job) tailFile(started time.Time, afterOutput bool) parts.Log {
	spec := j.spec
	log, err := openLog(spec.TailPath())
	if err != nil {
		return parts.Log{Heading: "no tail file: " + err.Error(), Content: bytes.NewReader(nil)}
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
