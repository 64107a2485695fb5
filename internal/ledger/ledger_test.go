package ledger

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

func open(t *testing.T, path string) *Ledger {
	t.Helper()
	l, err := Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, l.Close()) })
	return l
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// entry is the model's task.
type entry struct {
	task.Task
	noticed, read int
}

func (e *entry) inInbox() bool { return e.noticed > e.read || e.AwaitsDecision() }

func (e *entry) passes(f task.Filter) bool {
	return (!f.Inbox || e.inInbox()) && (!f.Waiting || e.AwaitsDecision()) && (!f.Open || e.State != task.Done) &&
		(f.State == "" || f.State == e.State) && (f.Session == "" || f.Session == e.Session) &&
		(f.Outcome == "" || f.Outcome == e.Outcome.Kind) && (f.Verdict == "" || f.Verdict == e.Verdict.Class) &&
		(f.Since == 0 || time.Since(e.CreatedAt) < f.Since.Std()) && (f.Before == "" || e.ID < f.Before)
}

func (e *entry) change(random *rand.Rand) {
	e.Revision++
	e.State = pick(random, task.Delivering, task.Done)
	e.Outcome = &task.Outcome{Kind: pick(random, task.Succeeded, task.Failed)}
	e.Verdict = &envelope.Verdict{Class: pick(random, envelope.Applicable, envelope.Advisory, envelope.Discard)}
	e.Apply = pick(random, nil, &task.Apply{State: task.ApplyPending, HeldFor: []string{"x"}},
		&task.Apply{State: task.ApplyApplied, Decisions: 1}, &task.Apply{State: task.ApplyDismissed, Decisions: 1})
	e.Notices = append(e.Notices, task.Issued{})
}

func TestListsAndTalliesAgreeWithAModel(t *testing.T) {
	l, random := open(t, filepath.Join(t.TempDir(), "ledger")), rand.New(rand.NewPCG(7, 7))
	var model []*entry
	for step := range 600 {
		if step%6 == 0 || len(model) == 0 {
			fresh := &entry{}
			fresh.ID, fresh.Session, fresh.Contract.Kind = task.ID(fmt.Sprintf("t%03d", step)), pick[task.SessionID](random, "", "a", "b"), pick(random, "", "k")
			fresh.CreatedAt = time.Now().Add(-pick(random, 0, 48*time.Hour))
			model = slices.Insert(model, 0, fresh)
		}
		switch e, action := pick(random, model...), random.IntN(20); {
		case model[0].Revision == 0 || action < 8:
			if model[0].Revision == 0 {
				e = model[0]
			}
			e.change(random)
			stored, err := l.Record(e.Task)
			require.NoError(t, err)
			require.True(t, stored)
		case action < 14:
			require.NoError(t, l.PutInInbox(e.Task))
			e.noticed = len(e.Notices)
		case action < 17:
			require.NoError(t, l.MarkRead(e.Task))
			e.read = len(e.Notices)
		case action < 19:
			require.NoError(t, l.Delete(e.ID))
			model = slices.DeleteFunc(model, func(other *entry) bool { return other == e })
		default:
			require.NoError(t, l.MarkAllRead())
			for _, e := range model {
				e.read = max(e.read, e.noticed)
			}
		}
		if len(model) > 0 {
			agree(t, l, model, random)
		}
	}
}

func agree(t *testing.T, l *Ledger, model []*entry, random *rand.Rand) {
	t.Helper()
	filter := task.Filter{
		Inbox: pick(random, true, false), Waiting: random.IntN(4) == 0, Open: random.IntN(4) == 0, Limit: pick(random, 0, 3),
		State: pick(random, "", "", task.Done, task.Delivering), Session: pick[task.SessionID](random, "", "", "a"),
		Outcome: pick(random, "", "", task.Failed), Verdict: pick(random, "", "", envelope.Advisory),
		Since: pick(random, 0, task.Duration(24*time.Hour)), Before: pick(random, "", "", pick(random, model...).ID),
	}
	var want, got []string
	inbox := 0
	for _, e := range model {
		if e.passes(filter) && (filter.Limit == 0 || len(want) < filter.Limit) {
			want = append(want, fmt.Sprint(e.ID, e.Revision))
		}
		if e.inInbox() {
			inbox++
		}
	}
	listed, err := l.List(filter)
	require.NoError(t, err)
	for _, one := range listed {
		got = append(got, fmt.Sprint(one.ID, one.Revision))
	}
	require.Equal(t, want, got, "%+v", filter)

	count, err := l.InboxCount()
	require.NoError(t, err)
	require.Equal(t, inbox, count)

	tallied, err := l.Stats(time.Time{})
	require.NoError(t, err)
	counted, err := l.Stats(time.Unix(1, 0))
	require.NoError(t, err)
	require.Equal(t, counted, tallied)
	require.Equal(t, len(model), tallied.Completions)
}

func TestAnOldRevisionNeverReplacesANewOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger")
	l := open(t, path)
	for i, c := range []struct {
		revision int
		state    task.State
		stored   bool
	}{{2, task.Running, true}, {1, task.Queued, false}, {2, task.Done, true}, {2, task.Running, false}} {
		stored, err := l.Record(task.Task{Spec: task.Spec{ID: "a", Title: fmt.Sprint(i)}, Revision: c.revision, State: c.state})
		require.NoError(t, err)
		require.Equal(t, c.stored, stored, i)
	}
	got, err := open(t, path).Get("a")
	require.NoError(t, err)
	require.Equal(t, "2", got.Title)
}

func TestDeletingATaskLeavesNothingOfIt(t *testing.T) {
	l := open(t, filepath.Join(t.TempDir(), "ledger"))
	_, err := l.Record(task.Task{Spec: task.Spec{ID: "a"}})
	require.NoError(t, err)
	require.NoError(t, l.AddReceipt(Receipt{Task: "a", Notice: "n", Channel: "c"}))
	require.NoError(t, l.Delete("a"))
	left, err := column[int](l, "SELECT 1 FROM bodies UNION ALL SELECT 1 FROM receipts")
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger")
	l := open(t, path)
	require.NoError(t, l.exec(l.durable, "PRAGMA user_version = 99"))
	_, err := Open(t.Context(), path)
	require.ErrorContains(t, err, "upgrade Rouse")
}
