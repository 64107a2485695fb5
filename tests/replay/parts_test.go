//go:build outside

package replay

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// parts is a scripted host: a task's ID says how each part behaves. A history
// holds only the parts' answers, and real ones would name this machine.
type parts struct{ jobs, started sync.Map }

func (p *parts) host() rouse.Host {
	return rouse.Host{
		Runner: p, Scheduler: p, Applier: p, Waker: p, Reporter: p, Notifier: p,
		Sources: map[envelope.Kind]rouse.Source{envelope.Key: p}, Functions: map[string]rouse.Function{"job": p.function},
	}
}

// job ends when it is stopped.
type job struct {
	context.Context
	stop context.CancelFunc
}

func (p *parts) job(id task.ID) job {
	ctx, stop := context.WithCancel(context.Background())
	known, _ := p.jobs.LoadOrStore(id, job{ctx, stop})
	return known.(job)
}

func (p *parts) Run(ctx context.Context, t task.Task) (rouse.Exit, error) {
	p.started.Store(t.ID, true)
	exit := rouse.Exit{Outcome: task.Outcome{Kind: task.Succeeded, ExitCode: new(0)}, Logs: []rouse.Log{rouse.TextLog("42 rows")}}
	switch {
	case t.Stall > 0 && !t.Stalled:
		exit.Stalled = true
	case t.Argv[0] == "wait":
		select {
		case <-ctx.Done():
			return exit, ctx.Err()
		case <-p.job(t.ID).Done():
			exit.Outcome = task.Outcome{Kind: task.Cancelled}
		}
	}
	return exit, nil
}

func (p *parts) Stop(_ context.Context, t task.Task) error {
	p.job(t.ID).stop()
	return nil
}

func (*parts) Key() ([]byte, error) { return []byte("key"), nil }

func (*parts) Seal(context.Context, task.Task) ([]byte, error) { return []byte("sealed"), nil }

func (*parts) ReadLog(context.Context, task.ID, int64, int64) ([]byte, int64, error) {
	return []byte("42 rows\n"), 8, nil
}

func (p *parts) function(ctx context.Context, t task.Task, _ io.Writer) (string, error) {
	p.started.Store(t.ID, true)
	if t.ID == "function-cancelled" {
		<-ctx.Done()
	}
	return "42 rows", ctx.Err()
}

func (*parts) AwaitTurn(context.Context, task.Task) error { return nil }

// Read has the key "moves" change once the task is dispatched.
func (*parts) Read(_ context.Context, q rouse.Query) (envelope.Reading, error) {
	if q.Facet.Name == "moves" && q.Moment != rouse.AtDispatch {
		return envelope.Of("2"), nil
	}
	return envelope.Of("1"), nil
}

func (*parts) Apply(ctx context.Context, _ task.Task, gate rouse.Gate) error {
	gate(ctx)
	return nil
}

func (*parts) Wake(ctx context.Context, t task.Task, gate rouse.Gate) (task.Wake, error) {
	gate(ctx)
	switch t.ID {
	case "wake-failed":
		return task.Wake{}, task.Permanent(errors.New("the session is closed"))
	case "wake-unanswered":
		return task.Wake{State: task.WakeSent, Deadline: time.Now().UTC().Add(3 * time.Second)}, nil
	}
	return task.Wake{State: task.WakeSent}, nil
}

func (*parts) Report(_ context.Context, t task.Task, _ string) (string, error) {
	if t.ID == "report-failed" {
		return "", task.Permanent(errors.New("the model is gone"))
	}
	return "There are 42 rows.", nil
}

func (*parts) Channels(context.Context, task.Task) ([]string, error) {
	return []string{task.Inbox, "phone"}, nil
}

func (p *parts) Notify(_ context.Context, channel string, notice task.Notice) error {
	if notice.Task.ID != "channel-failing" || channel == task.Inbox {
		return nil
	}
	if _, again := p.started.LoadOrStore(notice.ID, true); !again {
		return errors.New("the service is down")
	}
	return nil
}
