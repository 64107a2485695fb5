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
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

const (
	logTimeout = 15 * time.Second
	// logPoll is slow because each look is a workflow on the cluster.
	logPoll = time.Second
)

// CopyLog copies, with secrets masked, the output of a command that was sent to
// a fleet with Spec.On. With follow it returns when the job has ended.
func (c *Client) CopyLog(ctx context.Context, w io.Writer, id task.ID, follow bool) error {
	for offset := int64(0); ; {
		t, err := c.Get(ctx, id)
		if err != nil {
			return err
		}
		if t.On == "" || t.Call != nil {
			return task.Refuse(errors.New("only a command that was sent to a fleet has a log to fetch"))
		}
		var piece activities.LogPiece
		if t.Placement != nil {
			if piece, err = c.readLog(ctx, t, offset); err != nil {
				return err
			}
		}
		if len(piece.Data) > 0 {
			if _, err := w.Write(piece.Data); err != nil {
				return err
			}
			offset = piece.Next
			continue
		}
		if !follow || t.Outcome != nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(logPoll):
		}
	}
}

func (c *Client) readLog(ctx context.Context, t task.Task, offset int64) (piece activities.LogPiece, err error) {
	options := client.StartWorkflowOptions{
		ID: fmt.Sprintf("%s/log/%s", workflowOf(t), task.NewID()), TaskQueue: t.Placement.Queue, WorkflowExecutionTimeout: logTimeout,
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
