package local

import (
	"cmp"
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

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// fileClaims implements store.Claims in the state directory, for a host with no store.
//
// A target's file is its lock, and a journal with a line for each step of an
// apply. The end is noted as well as the start, so that a task dispatched in the
// middle of another's apply still sees that apply as a change.
type fileClaims struct{ *Machine }

type journalEntry string

const (
	began  journalEntry = "began"
	ended  journalEntry = "ended"
	undone journalEntry = "undone" // the target is unchanged
)

const lockPoll = 5 * time.Millisecond

// applyRecord is how an apply ended, kept for a step that is repeated.
type applyRecord struct {
	Failure string `json:"failure,omitempty"`
	Unknown bool   `json:"unknown,omitempty"`
}

func (c fileClaims) journal(target string) string {
	return c.home.Path(home.Targets, string(envelope.Sum([]byte(target))))
}

// readTarget takes the journal's length as the baseline, and later reports who
// has applied since.
func (m *Machine) readTarget(_ context.Context, q parts.Query) (envelope.Reading, error) {
	journal, err := os.ReadFile(fileClaims{m}.journal(q.Facet.Name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return envelope.Reading{}, err
	}
	now := envelope.Reading{Digest: envelope.Digest(strconv.Itoa(len(journal)))}
	if q.Moment == parts.AtDispatch {
		return now, nil
	}
	from, err := strconv.Atoi(string(q.Facet.Baseline.Digest))
	if err != nil || from < 0 || from > len(journal) {
		return envelope.Reading{}, errors.New("its journal of applies was lost")
	}
	var others []string
	wrote := map[string]bool{}
	for line := range strings.Lines(string(journal[from:])) {
		what, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		// A try that was undone does not take back an earlier one of the same task, which failed.
		wrote[id] = wrote[id] || journalEntry(what) == ended
		others = slices.DeleteFunc(others, func(other string) bool { return other == id })
		if (journalEntry(what) != undone || wrote[id]) && task.ID(id) != q.Task.ID {
			others = append(others, id)
		}
	}
	if len(others) == 0 {
		return q.Facet.Baseline, nil
	}
	now.Label = others[len(others)-1]
	return now, nil
}

func (c fileClaims) Lock(ctx context.Context, target string) (func(), error) {
	lock := flock.New(c.journal(target), flock.SetPermissions(home.FileMode))
	err := os.MkdirAll(c.home.Path(home.Targets), home.DirMode)
	if err == nil {
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the target: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Target has no version to give. A lock on a file is never lost while its holder lives.
func (fileClaims) Target(_ context.Context, name string) (store.Target, error) {
	return store.Target{Name: name}, nil
}

func (c fileClaims) Claim(_ context.Context, t task.Task) (store.Claim, error) {
	dir := c.Dir(t.ID)
	switch record, err := home.Read[applyRecord](dir, home.ApplyFile); {
	case !dir.Has(home.ApplyClaim):
		return store.Claim{}, nil
	case err != nil:
		return store.Claim{State: task.ApplyPending}, nil
	case record.Unknown:
		return store.Claim{State: task.ApplyUnknown}, nil
	case record.Failure != "":
		return store.Claim{State: task.ApplyFailed, Detail: record.Failure}, nil
	}
	return store.Claim{State: task.ApplyApplied}, nil
}

func (c fileClaims) BeginApply(_ context.Context, t task.Task, _ []store.Target) error {
	if won, err := c.Dir(t.ID).Claim(home.ApplyClaim); err != nil || !won {
		return cmp.Or(err, store.ErrNotClaimed)
	}
	return c.note(t, began)
}

func (c fileClaims) EndApply(_ context.Context, t task.Task, end store.Claim) error {
	dir := c.Dir(t.ID)
	if end.State == "" {
		// The record of a failed try goes first, or the next try's claim would read as that failure.
		if err := errors.Join(os.RemoveAll(dir.Path(home.ApplyFile)), c.note(t, undone)); err != nil {
			return err
		}
		return os.RemoveAll(dir.Path(home.ApplyClaim))
	}
	return errors.Join(c.note(t, ended), home.Publish(dir, home.ApplyFile, applyRecord{Failure: end.Detail, Unknown: end.State == task.ApplyUnknown}))
}

func (c fileClaims) note(t task.Task, what journalEntry) error {
	for _, name := range t.Targets() {
		journal, err := os.OpenFile(c.journal(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, home.FileMode)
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

// MoveTargetsTo tells a store of the applies that its open and waiting tasks must
// see, and deletes the journals. Call it before a host that had no store starts with one.
func (m *Machine) MoveTargetsTo(ctx context.Context, s store.Store) error {
	if journals, _ := os.ReadDir(m.home.Path(home.Targets)); len(journals) == 0 {
		return nil
	}
	open, openErr := s.List(ctx, task.Filter{Open: true})
	waiting, err := s.List(ctx, task.Filter{Waiting: true})
	err = errors.Join(err, openErr)
	for _, t := range append(open, waiting...) {
		for _, facet := range t.Envelope {
			if facet.Kind != envelope.Target {
				continue
			}
			if now, _ := m.readTarget(ctx, parts.Query{Task: t, Facet: facet, Moment: parts.AtDelivery}); now.Label != "" {
				// It has this task's targets and no time of dispatch, so no task's claim is touched.
				writer := task.Task{Spec: t.Spec, Envelope: t.Envelope}
				writer.ID = task.ID(now.Label)
				err = errors.Join(err, s.EndApply(ctx, writer, store.Claim{State: task.ApplyApplied}))
			}
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(m.home.Path(home.Targets))
}
