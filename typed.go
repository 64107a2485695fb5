package rouse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// Typed makes a Function of a job whose input and result have types. Given a
// Store, the result goes there alone, and is in no task, notice or history.
func Typed[In, Out any](job func(ctx context.Context, t task.Task, input In, output io.Writer) (Out, error)) Function {
	return func(ctx context.Context, t task.Task, output io.Writer) (string, error) {
		engine.WithholdResult(ctx)
		var input In
		if t.Call.Input != nil {
			if err := json.Unmarshal(t.Call.Input, &input); err != nil {
				return "", task.Permanent(fmt.Errorf("the call's input is not a %T: %w", input, err))
			}
		}
		result, err := job(ctx, t, input, output)
		if err != nil {
			return "", err
		}
		return encodeResult(result)
	}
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
	return decodeResult[T](t.Result)
}

// ResultOf is [Client.Result] with a type.
func ResultOf[T any](ctx context.Context, c *Client, id task.ID) (result T, err error) {
	exact, err := c.Result(ctx, id)
	if err != nil {
		return result, err
	}
	return decodeResult[T](exact)
}

// encodeResult keeps a string or bytes as they are, since JSON would change those that are not UTF-8.
func encodeResult[T any](result T) (string, error) {
	switch raw := any(&result).(type) {
	case *string:
		return *raw, nil
	case *[]byte:
		return string(*raw), nil
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		return "", task.Permanent(fmt.Errorf("the result cannot be written as JSON: %w", err))
	}
	return string(encoded), nil
}

// decodeResult reads an exact result: a string or bytes as they are, and any other type as JSON.
func decodeResult[T any](exact string) (result T, err error) {
	switch raw := any(&result).(type) {
	case *string:
		*raw = exact
	case *[]byte:
		*raw = []byte(exact)
	default:
		if err := json.Unmarshal([]byte(exact), &result); err != nil {
			return result, task.Permanent(fmt.Errorf("the result is not a %T: %w", result, err))
		}
	}
	return result, nil
}

// SetProgress shows a value of up to 4 KiB as JSON in the task, from inside a Function. It needs a Store.
func SetProgress[T any](ctx context.Context, value T) error {
	encoded, err := json.Marshal(value)
	if err = cmp.Or(err, task.ValidateProgress(encoded)); err == nil {
		engine.SetProgress(ctx, encoded)
	}
	return err
}
