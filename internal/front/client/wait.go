package client

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// Wait returns the tasks once all their results are in. A result counts as read
// only then, so a wait that is cut short cancels no wake.
func (c Client) Wait(ctx context.Context, requests []api.TaskRequest) ([]task.Task, error) {
	tasks := make([]task.Task, len(requests))
	if len(requests) > 1 {
		if err := c.getAll(ctx, requests, tasks, api.GetRequest{Wait: true, Peek: true}); err != nil {
			return nil, err
		}
	}
	return tasks, c.getAll(ctx, requests, tasks, api.GetRequest{Wait: true})
}

func (c Client) getAll(ctx context.Context, requests []api.TaskRequest, tasks []task.Task, how api.GetRequest) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, request := range requests {
		how := how
		how.TaskRequest = request
		group.Go(func() (err error) {
			// A long wait may see any number of restarts and upgrades.
			for again := c; ; again.AnyBuild = true {
				if tasks[i], err = api.Get.Call(ctx, again, how); !cutShort(err) {
					return err
				}
			}
		})
	}
	return group.Wait()
}
