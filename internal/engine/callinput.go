package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// inputName is what a call's input is kept under, among its task's values.
var inputName = store.FacetState{Kind: "input"}

// KeepInput moves a call's input to the store, if it is a job's or is too large to travel with its task.
func KeepInput(ctx context.Context, h Host, t task.Task) (task.Task, error) {
	if t.Call == nil || t.Call.Input == nil || (!t.AtApp() && len(t.Call.Input) <= task.MaxCarriedInputBytes) {
		return t, nil
	}
	call := *t.Call
	err := h.Store.PutValue(ctx, t, inputName, string(call.Input))
	call.Input = nil
	t.Call, t.InputKept = &call, true
	return t, err
}

// WithInput undoes KeepInput, for a part that is given the task.
func WithInput(ctx context.Context, values store.Values, t task.Task) (task.Task, error) {
	if !t.InputKept {
		return t, nil
	}
	input, err := values.Value(ctx, t, inputName)
	if input == nil {
		return t, cmp.Or(err, task.Permanent(errors.New("its input is no longer in the store")))
	}
	call := *t.Call
	call.Input = json.RawMessage(*input)
	t.Call, t.InputKept = &call, false
	return t, nil
}
