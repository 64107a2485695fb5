package activities

import (
	"cmp"
	"errors"
	"strings"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/task"
)

// applyTailBytes leaves a notice room for the job's own tail too.
const applyTailBytes = 2 << 10

// ErrNoResult marks an applier's failure that no second try can mend, since there is no result to apply.
var ErrNoResult = errors.New("there is no result to apply")

type noResultError struct{ error }

func (noResultError) Is(target error) bool { return target == ErrNoResult }

// NoResult returns a permanent ErrNoResult that reads as why.
func NoResult(why string) error { return task.Permanent(noResultError{errors.New(why)}) }

// OutputError is an applier's failure with all that the apply printed, not yet masked.
// The task gets the tail of that, and the line that best says why it failed.
type OutputError struct {
	Err    error
	Output string
}

func (e *OutputError) Error() string { return e.Err.Error() }
func (e *OutputError) Unwrap() error { return e.Err }

// explain gives the masked account of an applier's failure.
func explain(failure error, scrub scrubber, format secret.Format) (detail, end string) {
	detail = failure.Error()
	printed, ok := errors.AsType[*OutputError](failure)
	if !ok {
		return scrub.line(detail), ""
	}
	found := readLog(TextLog(printed.Output), task.Failed, applyTailBytes, scrub, format)
	if cause := cmp.Or(found.Line, found.Tail[strings.LastIndexByte(found.Tail, '\n')+1:]); cause != "" && !errors.Is(failure, ErrCutShort) {
		detail += ": " + cause
	}
	return scrub.line(detail), found.Tail
}
