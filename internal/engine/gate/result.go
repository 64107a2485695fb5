package gate

import (
	"fmt"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// ResultReader is an Applier that applies a file, which may have changed since the job ended.
type ResultReader interface {
	// ReadResult describes the file as it is now, and gives its text if that is small. The file is nil if it is not known.
	ReadResult(t task.Task) (file *task.ResultFile, text string)
}

// ReadResult asks the applier for the result as it is now. The file is nil if that is not known.
func ReadResult(h engine.Host, t task.Task) (*task.ResultFile, string) {
	if reader, ok := h.Applier.(ResultReader); ok && t.Delivery.Apply != "" {
		return reader.ReadResult(t)
	}
	return nil, ""
}

// WithResultNow gives a task that waits for a decision the result that an accept would apply.
func WithResultNow(h engine.Host, t task.Task) task.Task {
	if !t.AwaitsDecision() {
		return t
	}
	file, text := ReadResult(h, t)
	// The text in the task is from the job's end, and the file in it from the first verdict, which came later.
	if file == nil || (t.ResultFile != nil && *file == *t.ResultFile && t.Outcome.LeftRunning == nil) {
		return t
	}
	t.ResultFile, t.Result = file, ""
	if task.FitsInResult(text) {
		t.Result = h.Scrubber(t.ID)().Mask(text)
	}
	t.ResultInexact = t.Result != text || int64(len(text)) != file.Bytes
	return t
}

// unfinishedResult is the doubt about a result whose job has left processes running. Its ID
// follows the file, so an accept covers the result only as far as it had been written.
func unfinishedResult(h engine.Host, t task.Task) envelope.Delta {
	if t.Delivery.Apply == "" || t.Outcome == nil || t.Outcome.Kind != task.Succeeded || t.Outcome.LeftRunning == nil {
		return nil
	}
	const reason = "the job left a process running, so its result may not be complete"
	doubt := envelope.Doubt(reason)
	if file, _ := ReadResult(h, t); file != nil {
		doubt = envelope.Doubt(fmt.Sprint(reason, *file))
		doubt.Reason = fmt.Sprintf("%s (%d bytes so far)", reason, file.Bytes)
	}
	doubt.Kind = resultKind
	return envelope.Delta{doubt}
}

// resultKind marks the change that is about the result itself.
const resultKind envelope.Kind = "result"
