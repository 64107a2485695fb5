package daemon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/match"
	"github.com/rouse/rouse/task"
)

// fleetLog is logs for a job on another machine.
func (d *Daemon) fleetLog(ctx context.Context, t task.Task, r api.LogsRequest) (func(io.Writer) error, error) {
	if r.Match == "" && (r.Tail || r.Last > 0) {
		// A glance at the latest output is not worth a round of workflows.
		return d.tailSoFar(t), nil
	}
	log, err := d.tasks.OpenLog(ctx, t.ID, r.Follow)
	return func(w io.Writer) error {
		if r.Match != "" {
			line, found, err := match.FirstLine(log, r.Match)
			if found {
				_, err = fmt.Fprintln(w, line)
			}
			return err
		}
		_, err := io.CopyN(io.Discard, log, r.From)
		if err == nil {
			_, err = io.Copy(w, log)
		}
		return err
	}, err
}

// startOfLastLines is for a log on another machine, which can only be read from its start.
func startOfLastLines(log io.Reader, n int) (int64, error) {
	starts := []int64{0}
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			starts = append(starts, starts[len(starts)-1]+int64(len(line)))
			starts = starts[max(0, len(starts)-1-n):]
		}
		if errors.Is(err, io.EOF) {
			return starts[0], nil
		} else if err != nil {
			return 0, err
		}
	}
}
