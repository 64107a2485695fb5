package activities

import (
	"context"
	"errors"
	"fmt"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// keepResult notes whether the task's copy of a result is exact. If it is not,
// the exact one goes to the store, and keepResult reports whether it did.
func (h Host) keepResult(ctx context.Context, t task.Task, exit Exit, done *Executed) (kept bool) {
	done.ResultInexact = exit.ResultLeftOut || done.Result != exit.Result
	if done.Result == exit.Result || h.Store == nil || t.AtHome() || len(exit.Result) > task.MaxExactResultBytes {
		return false
	}
	// The result exists nowhere else, and the job is not run again for it.
	return untilStored(ctx, func(ctx context.Context) error { return h.Store.PutResult(ctx, t, []byte(exit.Result)) }) == nil
}

// ExactResult returns what a task's job gave, whole and not masked.
func ExactResult(ctx context.Context, h Host, t task.Task) (string, error) {
	if !t.ResultInexact {
		return t.Result, nil
	}
	if h.Store == nil {
		return "", NoResult(fmt.Sprintf(
			"its exact result was not kept, as it holds a secret or is not text of up to %d KiB: give the plugin a store, or have the job return a reference", task.MaxResultBytes>>10))
	}
	result, err := h.Store.Result(ctx, t.ID)
	if errors.Is(err, task.ErrNotFound) {
		err = NoResult("its exact result did not reach the store, as it is too large or was made on another machine: have the job store it, and the apply fetch it")
	}
	return string(result), err
}

// ResultReader is an Applier that applies a file, which may have changed since the job ended.
type ResultReader interface {
	// ReadResult describes the file as it is now, and gives its text if that is small. The file is nil if it is not known.
	ReadResult(t task.Task) (file *task.ResultFile, text string)
}

func (h Host) readResult(t task.Task) (*task.ResultFile, string) {
	if reader, ok := h.Applier.(ResultReader); ok && t.Delivery.Apply != "" {
		return reader.ReadResult(t)
	}
	return nil, ""
}

// WithResultNow gives a task that waits for a decision the result that an accept would apply.
func WithResultNow(h Host, t task.Task) task.Task {
	if !t.AwaitsDecision() {
		return t
	}
	file, text := h.readResult(t)
	// The text in the task is from the job's end, and the file in it from the first verdict, which came later.
	if file == nil || (t.ResultFile != nil && *file == *t.ResultFile && t.Outcome.LeftRunning == nil) {
		return t
	}
	t.ResultFile, t.Result = file, ""
	if task.FitsInResult(text) {
		t.Result = h.scrubber(t.ID)().Mask(text)
	}
	t.ResultInexact = t.Result != text || int64(len(text)) != file.Bytes
	return t
}

// unfinishedResult is the doubt about a result whose job has left processes running. Its ID
// follows the file, so an accept covers the result only as far as it had been written.
func (h Host) unfinishedResult(t task.Task) envelope.Delta {
	if t.Delivery.Apply == "" || t.Outcome == nil || t.Outcome.Kind != task.Succeeded || t.Outcome.LeftRunning == nil {
		return nil
	}
	const reason = "the job left a process running, so its result may not be complete"
	doubt := envelope.Doubt(reason)
	if file, _ := h.readResult(t); file != nil {
		doubt = envelope.Doubt(fmt.Sprint(reason, *file))
		doubt.Reason = fmt.Sprintf("%s (%d bytes so far)", reason, file.Bytes)
	}
	doubt.Kind = resultKind
	return envelope.Delta{doubt}
}

// resultKind marks the change that is about the result itself.
const resultKind envelope.Kind = "result"
