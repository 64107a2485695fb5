package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Typed makes a Function of a job whose input and result have types. The input
// is the call's JSON. Given a Store, the result goes there and nowhere else: it
// is not in the task, a notice or Temporal's history, however small it is.
func Typed[In, Out any](job func(ctx context.Context, t task.Task, input In, output io.Writer) (Out, error)) parts.Function {
	return func(ctx context.Context, t task.Task, output io.Writer) (string, error) {
		if withheld, ok := ctx.Value(withheldKey{}).(*atomic.Bool); ok {
			withheld.Store(true)
		}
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

// withheldKey leads to the flag with which a function asks that only the store gets its result.
type withheldKey struct{}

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

// DecodeResult reads an exact result: a string or bytes as they are, and any other type as JSON.
func DecodeResult[T any](exact string) (result T, err error) {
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
