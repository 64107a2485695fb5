package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// run starts a task for a caller on the network. The host vets it as it does one from Temporal.
func (c *Calls) run(ctx context.Context, r api.RunRequest) (api.Dispatched, error) {
	r.Spec.ID = cmp.Or(r.Spec.ID, task.NewID())
	if err := r.Spec.ID.Validate(); err != nil {
		return api.Dispatched{}, task.Refuse(err)
	}
	spec, err := c.Host.Admit(ctx, task.Task{Spec: r.Spec})
	if err != nil {
		return api.Dispatched{}, err
	}
	// A repeat must not get as far as a baseline, which the state may no longer allow.
	if repeated, err := c.ranBefore(ctx, spec); !errors.Is(err, task.ErrNotFound) {
		return repeated, err
	}
	for _, id := range spec.After {
		if _, err := c.Host.Store.Get(ctx, id); errors.Is(err, task.ErrNotFound) {
			return api.Dispatched{}, task.Refuse(fmt.Errorf("after: there is no task %.80q", id))
		}
	}
	t, err := c.Tasks.Prepare(ctx, spec)
	if err == nil {
		c.Route(&t)
		err = t.ValidateSize()
	}
	if err == nil {
		err = c.Tasks.Start(ctx, t)
	}
	if errors.Is(err, rouse.ErrAlreadyStarted) {
		return c.ranBefore(ctx, spec)
	} else if err != nil {
		return api.Dispatched{}, err
	}
	return c.Promise(ctx, t), nil
}

// ranBefore answers a repeated call, or gives task.ErrNotFound.
func (c *Calls) ranBefore(ctx context.Context, spec task.Spec) (api.Dispatched, error) {
	known, err := c.Tasks.Get(ctx, spec.ID)
	if err != nil {
		return api.Dispatched{}, err
	}
	if digestOf(known.Spec) != digestOf(spec) {
		return api.Dispatched{}, task.Refuse(fmt.Errorf("the ID %s is taken by another request: choose another", spec.ID))
	}
	reply := c.Promise(ctx, known)
	reply.Existing = true
	return reply, nil
}

// digestOf leaves out the words that dispatch fills in or masks.
func digestOf(spec task.Spec) envelope.Digest {
	spec.Title, spec.Why = "", ""
	data, _ := json.Marshal(spec)
	return envelope.Sum(data)
}

func (c *Calls) result(ctx context.Context, r api.TaskRequest) (api.ResultReply, error) {
	t, err := c.Find(ctx, r)
	if err != nil {
		return api.ResultReply{}, err
	}
	if t.Outcome == nil {
		return api.ResultReply{}, task.Refuse(fmt.Errorf("task %s is still %s: call get with wait first", t.ID, t.State))
	}
	result, err := c.Tasks.Result(ctx, t.ID)
	if task.IsPermanent(err) {
		err = task.Refuse(err)
	} else if !utf8.ValidString(result) {
		err = task.Refuse(errors.New("the result is not UTF-8 text, so JSON cannot carry it: have the job encode it"))
	}
	return api.ResultReply{Result: result}, err
}
