package rouse

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/task"
)

// Typed makes a Function of a job whose input and result have types. Given a
// Store, the result goes there alone, and is in no task, notice or history.
func Typed[In, Out any](job func(ctx context.Context, t task.Task, input In, output io.Writer) (Out, error)) Function {
	return activities.Typed(job)
}

// CallOf returns the Spec.Call that runs one of the host's functions on an input.
func CallOf[In any](function string, input In) (*task.Call, error) {
	encoded, err := json.Marshal(input)
	if err != nil {
		return nil, fmt.Errorf("the input of %s cannot be written as JSON: %w", function, err)
	}
	return &task.Call{Function: function, Input: encoded}, nil
}

// ResultIn gives an Applier the result in the task that it was handed. A string
// or bytes are read as they are, and any other type as JSON.
func ResultIn[T any](t task.Task) (result T, err error) {
	if t.ResultInexact {
		return result, task.Permanent(fmt.Errorf("this copy of task %s does not hold its exact result: use ResultOf", t.ID))
	}
	return activities.DecodeResult[T](t.Result)
}

// ResultOf is [Client.Result] with a type.
func ResultOf[T any](ctx context.Context, c *Client, id task.ID) (result T, err error) {
	exact, err := c.Result(ctx, id)
	if err != nil {
		return result, err
	}
	return activities.DecodeResult[T](exact)
}
