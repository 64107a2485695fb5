package apply

import (
	"cmp"
	"errors"
	"strings"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// applyTailBytes leaves a notice room for the job's own tail too.
const applyTailBytes = 2 << 10

// OutputError is an applier's failure with all that the apply printed, not yet masked.
// The task gets the tail of that, and the line that best says why it failed.
type OutputError struct {
	Err    error
	Output string
}

func (e *OutputError) Error() string { return e.Err.Error() }

func (e *OutputError) Unwrap() error { return e.Err }

// explain gives the masked account of an applier's failure.
func explain(failure error, scrub engine.Scrubber, format secret.Format) (detail, end string) {
	detail = failure.Error()
	printed, ok := errors.AsType[*OutputError](failure)
	if !ok {
		return scrub.Line(detail), ""
	}
	found := engine.ReadLog(parts.TextLog(printed.Output), task.Failed, applyTailBytes, scrub, format)
	if cause := cmp.Or(found.Line, found.Tail[strings.LastIndexByte(found.Tail, '\n')+1:]); cause != "" && !errors.Is(failure, parts.ErrCutShort) {
		detail += ": " + cause
	}
	return scrub.Line(detail), found.Tail
}
