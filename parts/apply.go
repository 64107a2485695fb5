package parts

import (
	"context"
	"errors"

	"github.com/rouse/rouse/task"
)

var (
	// ErrConflict is an applier's answer when the target refused the result and
	// is unchanged. The result then waits for a decision.
	ErrConflict = errors.New("the target reported a conflict")
	// ErrAway is an applier's answer when the target cannot be reached for now, and is unchanged.
	ErrAway = errors.New("the target is away")
	// ErrCutShort is an applier's answer when an apply began and its end is not known.
	ErrCutShort = errors.New("its end was not recorded")
)

// Applier applies a result.
type Applier interface {
	// Apply calls gate, and returns nil at once unless the answer is to proceed.
	// It then writes t.Result, which is exact. Its errors are:
	//   - ErrConflict, if the target refused and is unchanged;
	//   - ErrAway, if it is down for now. It is called again for Spec.OutagePatience, and the result is then held;
	//   - ErrCutShort, if it does not know whether it wrote;
	//   - one marked with task.Permanent, for a failure that may have written;
	//   - any other, if nothing was written. It is called up to five times in all.
	// With a Store, the plugin holds the targets' locks, and lets a task past the
	// gate once. With none, Apply takes its own lock, and answers a call for a task
	// that it has applied before as it did then. After a failure a person may ask for
	// another try, which Apply can tell by a higher t.Apply.Failures.
	Apply(ctx context.Context, t task.Task, gate Gate) error
}

// ResultHolder is an Applier that can reach some results by itself, such as
// those in a file on its machine. It is called for them even if t.Result is not exact.
type ResultHolder interface {
	HoldsResult(t task.Task) bool
}
