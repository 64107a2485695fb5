package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

const (
	// maxWait is under the minute after which clients give a call up. A result
	// that went to such a call would count as read, and its wake would be lost.
	maxWait = task.Duration(50 * time.Second)

	defaultLogBytes = 16 << 10
	maxLogBytes     = 64 << 10
	// rawLogFactor leaves room for the colours and redrawn lines that rendering drops.
	rawLogFactor = 16

	maxListed    = 20
	glimpseBytes = 240
)

func (c call) show(ctx context.Context, args taskArgs) (string, error) {
	shown, err := c.worker.Show(ctx, c.about(args))
	return shown.Account(), err
}

type waitArgs struct {
	taskArgs
	For     string `json:"for,omitempty"`
	Timeout string `json:"timeout,omitempty"`
}

func (c call) wait(ctx context.Context, args waitArgs) (string, error) {
	var limit task.Duration
	if err := parseDuration("timeout", args.Timeout, &limit); err != nil {
		return "", err
	}
	limit = min(cmp.Or(limit, maxWait), maxWait)
	// Starting a worker, or finding that there is no such task, is not part of the wait.
	t, err := api.Get.Call(ctx, c.worker, api.GetRequest{TaskRequest: c.about(args.taskArgs), Peek: true})
	if err != nil {
		return "", err
	}
	waiting, cancel := context.WithTimeout(ctx, limit.Std())
	defer cancel()
	if args.For != "" {
		sighting, err := c.worker.WaitForLine(waiting, c.about(args.taskArgs), args.For)
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Sprintf("No line of task %s has matched after %s. The job goes on.", t.ID, limit), nil
		}
		return sighting.Account(), err
	}
	tasks, err := c.worker.Wait(waiting, []api.TaskRequest{c.about(args.taskArgs)})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("Task %s has no result after %s. The job goes on, and its notice will come.", t.ID, limit), nil
	case err != nil:
		return "", err
	}
	return tasks[0].Account(), nil
}

type logsArgs struct {
	taskArgs
	Bytes int `json:"bytes,omitempty"`
}

func (c call) logs(ctx context.Context, args logsArgs) (string, error) {
	if args.Bytes < 0 {
		return "", fmt.Errorf("bytes is %d: give a size up to %d", args.Bytes, maxLogBytes)
	}
	var output string
	ending, err := c.worker.ReadLog(ctx, c.about(args.taskArgs), false, func(id task.ID) (err error) {
		output, err = c.endOfLog(ctx, id, min(cmp.Or(args.Bytes, defaultLogBytes), maxLogBytes))
		return err
	})
	return strings.Join(append(ending, output), "\n"), err
}

func (c call) endOfLog(ctx context.Context, id task.ID, size int) (string, error) {
	const raw = maxLogBytes * rawLogFactor
	log, err := api.Logs.Open(ctx, c.worker, api.LogsRequest{TaskRequest: api.TaskRequest{ID: string(id)}, Last: raw})
	if err != nil {
		return "", err
	}
	defer log.Close()
	// A job may print faster than this reads.
	data, err := io.ReadAll(io.LimitReader(log, 2*raw))
	if err != nil || len(data) == 0 {
		return task.NoOutput, err
	}
	text := secret.NewMasker(nil).Clean(string(data))
	fenced := task.Fence("output", terminal.End(strings.TrimSuffix(text, "\n"), size))
	if len(text) > size || len(data) > raw/2 {
		return "This is the end of the output. The argument bytes gives up to 65536 of it, and `starter logs` all.\n" + fenced, nil
	}
	return fenced, nil
}

func (c call) cancel(ctx context.Context, args taskArgs) (string, error) {
	steered, err := api.Cancel.Call(ctx, c.worker, c.about(args))
	if steered.Unchanged {
		return "It had already ended.\n" + steered.Account(), err
	}
	return steered.Account(), err
}

func (c call) inbox(ctx context.Context, args sessionArg) (string, error) {
	tasks, err := api.List.Call(ctx, c.worker, task.Filter{Inbox: true, Limit: maxListed + 1})
	if err != nil || len(tasks) == 0 {
		return "The inbox is empty.", err
	}
	own := c.worker.Session(args.Session, c.agent)
	var entries []string
	for _, t := range tasks[:min(len(tasks), maxListed)] {
		heading := "Task " + string(t.ID)
		if own != "" && t.Session != own {
			heading += ", which this session did not start"
		}
		lines := append(append([]string{t.Headline()}, t.Status()...), terminal.End(t.TailOrNone(), glimpseBytes))
		entries = append(entries, heading+":\n"+task.Fence("summary", strings.Join(lines, "\n")))
	}
	if len(tasks) > maxListed {
		entries = append(entries, fmt.Sprintf("These are the newest %d. Reading one with show takes it out of the inbox.", maxListed))
	}
	return strings.Join(entries, "\n\n"), nil
}
