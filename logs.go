package rouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/control"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

const (
	logTimeout = 15 * time.Second
	// logPoll is slow because each look is a workflow on the cluster.
	logPoll = time.Second
)

// OpenLog returns, with secrets masked, the output of a command that was sent to
// a fleet with Spec.On. With follow, it ends when the job has. It fetches the
// first piece at once, so a runner that is away is an error here.
func (c *Client) OpenLog(ctx context.Context, id task.ID, follow bool) (io.Reader, error) {
	log := &remoteLog{ctx: ctx, client: c, id: id, follow: follow}
	return log, log.fetch()
}

type remoteLog struct {
	ctx    context.Context
	client *Client
	id     task.ID
	follow bool

	piece activities.LogPiece
	// caughtUp is set when the last piece was empty, and ended if the job was over before that.
	caughtUp, ended bool
}

func (l *remoteLog) Read(p []byte) (int, error) {
	for len(l.piece.Data) == 0 {
		if l.caughtUp {
			if l.ended || !l.follow {
				return 0, io.EOF
			}
			select {
			case <-l.ctx.Done():
				return 0, l.ctx.Err()
			case <-time.After(logPoll):
			}
		}
		if err := l.fetch(); err != nil {
			return 0, err
		}
	}
	n := copy(p, l.piece.Data)
	l.piece.Data = l.piece.Data[n:]
	return n, nil
}

func (l *remoteLog) fetch() error {
	t, err := l.client.tasks.Get(l.ctx, l.id)
	if err != nil {
		return err
	}
	if !t.RunsOnFleet() {
		return task.Refuse(errors.New("only a command that was sent to a fleet has a log to fetch"))
	}
	if t.Placement != nil {
		piece, err := l.client.readLog(l.ctx, t, l.piece.Next)
		if err != nil {
			return err
		}
		l.piece = piece
	}
	l.caughtUp, l.ended = len(l.piece.Data) == 0, t.Outcome != nil
	return nil
}

func (c *Client) readLog(ctx context.Context, t task.Task, offset int64) (piece activities.LogPiece, err error) {
	options := client.StartWorkflowOptions{
		ID: fmt.Sprintf("%s/log/%s", control.WorkflowOf(t), task.NewID()), TaskQueue: t.Placement.Queue, WorkflowExecutionTimeout: logTimeout,
	}
	run, err := c.temporal.ExecuteWorkflow(ctx, options, workflows.LogName, activities.LogRequest{Job: t.JobID(), Offset: offset, Ended: t.Outcome != nil})
	if err == nil {
		err = run.Get(ctx, &piece)
	}
	if temporal.IsTimeoutError(err) {
		return piece, fmt.Errorf("the log is on %s, which does not answer: is its worker running?", t.Placement.Queue)
	}
	return piece, err
}
