package client

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// verdictPatience outlasts the gate, and does not wait for a long apply.
const verdictPatience = 5 * time.Second

// ReadLog calls read with the task's whole ID. If the job had ended by then, or read
// follows it to its end, that counts as reading the result, and the lines that it returns
// give the outcome and verdict. A log that was read while it still grew counts for nothing.
func (c Client) ReadLog(ctx context.Context, request api.TaskRequest, follows bool, read func(task.ID) error) ([]string, error) {
	t, err := api.Record.Call(ctx, c, request)
	if err != nil {
		return nil, err
	}
	if err := read(t.ID); err != nil || (t.Outcome == nil && !follows) {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, verdictPatience)
	defer cancel()
	request.ID = string(t.ID)
	ended, err := c.Wait(waiting, []api.TaskRequest{request})
	switch {
	case err == nil:
		// The wake is left out, since this reading takes its place.
		ended[0].Wake = nil
		return append([]string{ended[0].Headline()}, ended[0].Status()...), nil
	case waiting.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, err
}

// CopyLog copies a job's masked log. If the worker restarts meanwhile, it goes
// on from where it was.
func (c Client) CopyLog(ctx context.Context, w io.Writer, request api.LogsRequest) error {
	for copied := int64(0); ; c.AnyBuild = true {
		log, err := api.Logs.Open(ctx, c, request)
		if err != nil {
			return err
		}
		var n int64
		if _, err = io.CopyN(io.Discard, log, copied); err == nil {
			n, err = io.Copy(w, log)
		}
		_ = log.Close()
		copied += n
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, io.ErrUnexpectedEOF) || !request.Follow:
			return err
		}
	}
}
