package local

import (
	"context"
	"io"
	"math"
	"os"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// eventsDue lists the events that the task has not been told of.
func eventsDue(t task.Task) (due []supervisor.EventKind) {
	if _, matched := t.Event(task.NoticeMatched); !matched {
		due = append(due, supervisor.Matched)
	}
	if t.Stalled {
		return append(due, supervisor.Resumed)
	}
	return append(due, supervisor.Stalled)
}

func (j job) exitFor(event supervisor.Event, record supervisor.Exit) parts.Exit {
	if event.Kind == supervisor.Resumed {
		return parts.Exit{Event: &task.Event{Kind: task.NoticeStalled, Resumed: true}}
	}
	news := task.Event{Kind: task.NoticeMatched, JobEnded: record.Outcome.Kind != ""}
	if event.Kind == supervisor.Stalled {
		news.Kind, news.Quiet, news.Sign, news.Editor = task.NoticeStalled, event.Quiet, event.Sign, event.Editor
		news.Prompt = event.Sign != "" && event.Sign != task.SignWatching
	}
	return parts.Exit{Event: &news, Logs: j.logsAt(event)}
}

// AwaitLine waits for the first line of a job's output that a pattern matches,
// also an earlier one, and returns the output up to a few lines after it. It
// returns no log if isOver reports the job over and no line has matched.
func (m *Machine) AwaitLine(ctx context.Context, id task.ID, pattern string, isOver func() bool) ([]parts.Log, error) {
	j := m.readOnlyJob(id)
	event, err := supervisor.AwaitLine(ctx, j.dir, j.spec, pattern, isOver)
	if event == nil {
		return nil, err
	}
	return j.logsAt(*event), nil
}

// OutputSoFar returns the logs of a job that is running.
func (m *Machine) OutputSoFar(id task.ID) []parts.Log {
	return m.readOnlyJob(id).logsSoFar()
}

// readOnlyJob takes nothing in. A job that is no command has no request here, and so no output.
func (m *Machine) readOnlyJob(id task.ID) job {
	dir := m.Dir(id)
	request, _ := dir.Request()
	return job{dir: dir, spec: request.Spec}
}

func (j job) logsSoFar() []parts.Log {
	return j.logs(supervisor.Exit{LogSize: math.MaxInt64, Outcome: task.Outcome{StartedAt: j.launchedAt()}})
}

// logsAt returns the output that goes with an event.
func (j job) logsAt(event supervisor.Event) []parts.Log {
	if event.Kind == supervisor.Stalled {
		return j.logsSoFar()
	}
	end, kept := j.dir.PlaceInLog(event.Match.End)
	// With no start time, this is the job's output alone.
	logs := j.logs(supervisor.Exit{LogSize: end})
	if event.InTailFile {
		closeLogs(logs)
		logs, end, kept = nil, event.Match.End, true
		if log, err := openLog(j.spec.TailPath()); err == nil {
			log.Size = min(log.Size, end)
			logs = append(logs, log.Log)
		}
	}
	if kept && len(logs) > 0 && logs[0].Size == end {
		return logs
	}
	// The lines around it are gone, to the log's cap or a full disk.
	closeLogs(logs)
	return []parts.Log{parts.TextLog(event.Match.Line + "\n")}
}

func closeLogs(logs []parts.Log) {
	for _, log := range logs {
		if file, ok := log.Content.(io.Closer); ok {
			_ = file.Close()
		}
	}
}

func (j job) launchedAt() time.Time {
	if claim, err := os.Stat(j.dir.Path(home.LaunchClaim)); err == nil {
		return claim.ModTime()
	}
	return time.Now()
}
