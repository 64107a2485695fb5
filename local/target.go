package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/task"
)

// A target's file is its lock, and a journal with a line for each turn that an
// apply takes. The end is noted as well as the start, so that a task dispatched
// in the middle of another's apply still sees that apply as a change.
type turn string

const (
	began  turn = "began"
	ended  turn = "ended"
	undone turn = "undone" // a conflict: the target is unchanged
)

const lockPoll = 5 * time.Millisecond

func (m *Machine) targetFile(name string) string {
	return m.home.Path(home.Targets, string(envelope.Sum([]byte(name))))
}

// readTarget takes the journal's length as the baseline, and later reports who
// has applied since.
func (m *Machine) readTarget(_ context.Context, q rouse.Query) (envelope.Reading, error) {
	journal, err := os.ReadFile(m.targetFile(q.Facet.Name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return envelope.Reading{}, err
	}
	now := envelope.Reading{Digest: envelope.Digest(strconv.Itoa(len(journal)))}
	if q.Moment == rouse.AtDispatch {
		return now, nil
	}
	from, err := strconv.Atoi(string(q.Facet.Baseline.Digest))
	if err != nil || from < 0 || from > len(journal) {
		return envelope.Reading{}, errors.New("its journal of applies was lost")
	}
	var others []string
	for line := range strings.Lines(string(journal[from:])) {
		what, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		others = slices.DeleteFunc(others, func(other string) bool { return other == id })
		if turn(what) != undone && task.ID(id) != q.Task.ID {
			others = append(others, id)
		}
	}
	if len(others) == 0 {
		return q.Facet.Baseline, nil
	}
	now.Label = others[len(others)-1]
	return now, nil
}

// lockTargets waits its turn on each target. Targets come sorted, so two tasks cannot deadlock.
func (m *Machine) lockTargets(ctx context.Context, t task.Task) (unlock func(), err error) {
	var locks []*flock.Flock
	unlock = func() {
		for _, lock := range locks {
			_ = lock.Unlock()
		}
	}
	for _, name := range t.Targets() {
		lock := flock.New(m.targetFile(name), flock.SetPermissions(home.FileMode))
		if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
			unlock()
			return nil, fmt.Errorf("lock the target: %w", err)
		}
		locks = append(locks, lock)
	}
	return unlock, nil
}

func (m *Machine) noteTurn(t task.Task, what turn) error {
	for _, name := range t.Targets() {
		journal, err := os.OpenFile(m.targetFile(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, home.FileMode)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(journal, what, t.ID)
		if err := errors.Join(err, journal.Sync(), journal.Close()); err != nil {
			return err
		}
	}
	return nil
}
