package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/control"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/task"
)

// run starts a task for a caller on the network. The host vets it as it does one from Temporal.
func (c *Calls) run(ctx context.Context, r api.RunRequest) (api.Dispatched, error) {
	r.Spec.ID = cmp.Or(r.Spec.ID, task.NewID())
	host, fingerprint := engine.New(c.Host), admission.Fingerprint(task.Task{Spec: r.Spec})
	t, repeat, err := control.New(host.Temporal, host, host.Queue, nil).Dispatch(ctx, admission.Request{
		ID: r.Spec.ID, Fingerprint: fingerprint, Prepare: func(ctx context.Context) (task.Task, error) {
			t, err := c.prepare(ctx, r.Spec)
			t.Fingerprint = fingerprint
			return t, err
		},
	})
	switch {
	case err != nil:
		return api.Dispatched{}, err
	case repeat:
		return c.repeated(ctx, t.ID)
	}
	return c.Promise(ctx, t), nil
}

func (c *Calls) prepare(ctx context.Context, asked task.Spec) (task.Task, error) {
	spec, err := c.Host.Admit(ctx, task.Task{Spec: asked})
	if err != nil {
		return task.Task{}, err
	}
	for _, id := range spec.After {
		// Another owner's task reads the same as an unknown one.
		if before, err := c.Host.Store.Get(ctx, id); errors.Is(err, task.ErrNotFound) || (err == nil && before.Owner != spec.Owner) {
			return task.Task{}, task.Refuse(fmt.Errorf("after: there is no task %.80q", id))
		}
	}
	t, err := c.Tasks.Prepare(ctx, spec)
	c.Route(&t)
	return t, err
}

// repeated answers a request that has been made before, with its task as of now.
func (c *Calls) repeated(ctx context.Context, id task.ID) (api.Dispatched, error) {
	known, err := c.Tasks.Get(ctx, id)
	if err != nil {
		return api.Dispatched{}, err
	}
	reply := c.Promise(ctx, known)
	reply.Existing = true
	return reply, nil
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
