package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// source reads all the keys of a task from the app in one request, so that they are of one moment.
type source struct {
	app
	others parts.Source
}

func (s source) Read(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	if !q.Task.AtApp() {
		return s.others.Read(ctx, q)
	}
	state, err := engine.ReadShared(ctx, string(q.Task.ID), "", func() (api.AppStateReply, error) { return s.state(ctx, q.Task) })
	value, known := state.State[q.Facet.Name]
	switch {
	case err != nil:
		return envelope.Reading{}, err
	case !known:
		return envelope.Reading{}, task.Refuse(fmt.Errorf("the app's state has no key %q: answer with it, as null if it has no value", q.Facet.Name))
	case len(value) > task.MaxValueBytes:
		return envelope.Reading{}, task.Refuse(fmt.Errorf("the value of %q is over the limit of 1 MiB: answer with a version or a hash", q.Facet.Name))
	}
	reading := envelope.OfJSON(value)
	// The apply gives the app its own value back, with its type.
	reading.Value = string(value)
	return reading, nil
}

func (a app) state(ctx context.Context, t task.Task) (state api.AppStateReply, err error) {
	if t, err = engine.WithInput(ctx, a.store, t); err != nil {
		return state, err
	}
	asked := api.AppState{AppCall: about(api.CallState, t), Input: t.Call.Input, Keys: slices.Concat(t.Contract.Depends, t.Contract.Requires)}
	reply, err := post(ctx, a.address(), "state-"+rand.Text(), asked, request.Request{})
	if err != nil {
		return state, err
	}
	if !reply.OK() {
		// An error's page may name the app's database, and this goes into a reason.
		reply.Body = nil
		return state, reply.Failure()
	}
	if json.Unmarshal(reply.Body, &state) != nil || state.State == nil {
		return state, task.Refuse(errors.New(`the app did not answer the call for its state with {"state": {KEY: VALUE}}`))
	}
	return state, nil
}
