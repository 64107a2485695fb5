package local

import (
	"context"
	"math"
	"os"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/supervisor"
	"github.com/rouse/rouse/task"
)

// AwaitLine waits for the first line of a job's output that a pattern matches,
// also an earlier one, and returns the output up to a few lines after it. It
// returns no log if isOver reports the job over and no line has matched.
func (m *Machine) AwaitLine(ctx context.Context, id task.ID, pattern string, isOver func() bool) ([]rouse.Log, error) {
	if err := id.Validate(); err != nil {
		return nil, task.Refuse(err)
	}
	j := m.readOnlyJob(id)
	event, err := supervisor.AwaitLine(ctx, j.dir, j.spec, pattern, isOver)
	if event == nil {
		return nil, err
	}
	return j.logsAt(*event), nil
}

// OutputSoFar returns the logs of a job that is running.
func (m *Machine) OutputSoFar(id task.ID) []rouse.Log {
	if id.Validate() != nil {
		return nil
	}
	return m.readOnlyJob(id).logsSoFar()
}

// readOnlyJob takes nothing in. A job that is no command has no request here, and so no output.
func (m *Machine) readOnlyJob(id task.ID) job {
	dir := m.home.Task(id)
	request, _ := dir.Request()
	return job{dir: dir, spec: request.Spec}
}

func (j job) logsSoFar() []rouse.Log {
	return j.logs(supervisor.Exit{LogSize: math.MaxInt64, Outcome: task.Outcome{StartedAt: j.launchedAt()}})
}

// logsAt returns the output that goes with an event.
func (j job) logsAt(event supervisor.Event) []rouse.Log {
	if event.Kind == supervisor.Stalled {
		return j.logsSoFar()
	}
	path, end, kept := j.spec.TailPath(), event.Match.End, true
	if !event.InTailFile {
		path = j.dir.Path(home.LogFile)
		end, kept = j.dir.PlaceInLog(end)
	}
	log, err := openLog(path)
	if err == nil && kept && end <= log.Size {
		log.Size = end
		return []rouse.Log{log.Log}
	}
	if err == nil {
		_ = log.file.Close()
	}
	// The lines around it are gone, to the log's cap or a full disk.
	return []rouse.Log{rouse.TextLog(event.Match.Line + "\n")}
}

func (j job) launchedAt() time.Time {
	if claim, err := os.Stat(j.dir.Path(home.LaunchClaim)); err == nil {
		return claim.ModTime()
	}
	return time.Now()
}
