package storetest

import (
	"bytes"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func oldRecords(t *testing.T, s, other store.Store) {
	ctx, record := t.Context(), newTask("a")
	require.NoError(t, s.Add(ctx, record))
	require.ErrorIs(t, other.Add(ctx, record), store.ErrExists)
	stale := record
	record.Title = "new"
	put(t, s, &record)

	stale.Revision = 5
	require.False(t, must(other.Put(ctx, stale, 0))(t), "it was made from an older record")
	stale.CreatedAt = stale.CreatedAt.Add(-time.Hour)
	require.False(t, must(other.Put(ctx, stale, 4))(t), "it is an earlier task with the same ID")
	require.Equal(t, record, must(other.Get(ctx, "a"))(t))
	_, err := s.Get(ctx, "b")
	require.ErrorIs(t, err, task.ErrNotFound)

	require.Equal(t, []task.ID{"a"}, must(s.Idle(ctx, "any", time.Now().Add(time.Second)))(t))
	require.Empty(t, must(s.Idle(ctx, "any", time.Now().Add(-time.Hour)))(t))
	elsewhere := newTask("ab")
	elsewhere.Queue = "other"
	put(t, s, &elsewhere)
	require.Equal(t, []task.ID{"a"}, must(s.Idle(ctx, "any", time.Now().Add(time.Second)))(t))
	require.Equal(t, []task.ID{"a", "ab"}, must(s.IDs(ctx, "a", 5))(t))
	require.Empty(t, must(s.IDs(ctx, "A", 5))(t))
}

func racingWriters(t *testing.T, one, other store.Store) {
	record := newTask("a")
	require.NoError(t, one.Add(t.Context(), record))
	for base := range 20 {
		var winners atomic.Int32
		var group sync.WaitGroup
		record.Revision = base + 1
		for _, s := range []store.Store{one, other, one, other} {
			group.Go(func() {
				stored, err := s.Put(t.Context(), record, base)
				if assert.NoError(t, err) && stored {
					winners.Add(1)
				}
			})
		}
		group.Wait()
		require.EqualValues(t, 1, winners.Load())
	}
}

func oddText(t *testing.T, s, _ store.Store) {
	ctx, odd, plain := t.Context(), newTask("odd"), newTask("plain")
	odd.Title, odd.Dir, odd.Tail, odd.Session = "100%_Ünï'; --\x00", "/a/\xff", "\x00", ""
	plain.Title, plain.Dir = "100 x", "/ab"
	put(t, s, &odd)
	put(t, s, &plain)
	for _, filter := range []task.Filter{{Text: "%_üNÏ'"}, {Text: "0%"}, {Dir: "/a"}, {Dir: "/a/"}, {Dir: "/a/\xff"}} {
		listed := must(s.List(ctx, filter))(t)
		require.Len(t, listed, 1, "%+v", filter)
		require.Equal(t, odd.Title, listed[0].Title)
	}
	require.Empty(t, must(s.List(ctx, task.Filter{Session: "\x00\xff", Owner: "\x00", Before: "\xff"}))(t))
}

func keyOrder(t *testing.T, s, other store.Store) {
	ctx := t.Context()
	add := func(id task.ID, session task.SessionID, owner task.Owner) task.Task {
		record := newTask(id)
		record.Session, record.Owner, record.Contract.Key = session, owner, "k"
		require.NoError(t, s.Add(ctx, record))
		return record
	}
	first, stranger, neighbour, second, third := add("z", "s", ""), add("y", "s", "bob"), add("x", "t", ""), add("w", "s", ""), add("v", "s", "")
	require.ErrorIs(t, s.Add(ctx, first), store.ErrExists)
	require.Equal(t, second.ID, must(other.Successor(ctx, first))(t))
	for _, newest := range []task.Task{stranger, neighbour, third} {
		require.Empty(t, must(other.Successor(ctx, newest))(t))
	}
	first.State = task.Done
	put(t, s, &first)
	require.Equal(t, []task.ID{second.ID}, must(other.Predecessors(ctx, third))(t))
}

func marks(t *testing.T, s, other store.Store) {
	ctx, record := t.Context(), newTask("a")
	record.Verdict = &envelope.Verdict{Class: envelope.Advisory, Reasons: []string{"x"}}
	record.Apply = &task.Apply{State: task.ApplyPending, HeldFor: []string{"x"}}
	record.Notices, record.Wake = []task.Issued{{ID: "n"}}, &task.Wake{State: task.WakeSent}
	put(t, s, &record)
	require.True(t, must(other.Get(ctx, "a"))(t).Unread)

	seen := record
	record.Notices = append(record.Notices, task.Issued{ID: "m"})
	put(t, s, &record)
	require.NoError(t, s.MarkRead(ctx, seen))
	require.True(t, must(other.Get(ctx, "a"))(t).Unread, "the second notice was not seen")

	require.NoError(t, s.MarkSessionHas(ctx, "a"))
	put(t, s, &record)
	require.Equal(t, task.WakeAcknowledged, must(other.Get(ctx, "a"))(t).Wake.State)
	require.Empty(t, must(other.List(ctx, task.Filter{Session: "s", Unseen: true}))(t))
	require.NoError(t, s.UnmarkSessionHas(ctx, "a"))
	require.Equal(t, task.WakeSent, must(other.Get(ctx, "a"))(t).Wake.State)

	receipt := store.Receipt{Task: "a", Notice: "n", Channel: "phone"}
	require.False(t, must(other.HasReceipt(ctx, receipt))(t))
	for _, r := range []store.Receipt{receipt, receipt, {Task: "unknown"}} {
		require.NoError(t, s.AddReceipt(ctx, r))
	}
	require.True(t, must(other.HasReceipt(ctx, receipt))(t))
}

func watching(t *testing.T, s, other store.Store) {
	record := newTask("a")
	put(t, s, &record)
	for _, writer := range []store.Store{s, other} {
		changed, stop := s.Watch("a")
		put(t, writer, &record)
		select {
		case <-changed:
		case <-time.After(time.Minute):
			t.Fatal("the watcher heard nothing")
		}
		stop()
	}
}

func results(t *testing.T, s, other store.Store) {
	ctx, record := t.Context(), newTask("a")
	put(t, s, &record)
	earlier := record
	earlier.CreatedAt = record.CreatedAt.Add(-time.Hour)
	require.NoError(t, s.PutResult(ctx, earlier, []byte("another task's")))
	_, err := other.Result(ctx, "a")
	require.ErrorIs(t, err, task.ErrNotFound)

	exact := bytes.Repeat([]byte{0, 0xff, 'x', '\n'}, task.MaxExactResultBytes/4)
	require.NoError(t, s.PutResult(ctx, record, exact))
	require.True(t, bytes.Equal(exact, must(other.Result(ctx, "a"))(t)))
}

func retention(t *testing.T, s, _ store.Store) {
	ctx, later := t.Context(), time.Now().Add(time.Hour)
	add := func(id task.ID, change func(*task.Task)) task.Task {
		record := newTask(id)
		record.State, record.Session, record.CreatedAt = task.Done, task.SessionID(id), record.CreatedAt.Add(-time.Minute)
		change(&record)
		put(t, s, &record)
		require.NoError(t, s.ChangeSession(ctx, record.Session, store.SessionChange{Set: map[string]string{"k": "v"}}))
		return record
	}
	held := add("held", func(r *task.Task) {
		r.Contract.Key, r.Apply = "k", &task.Apply{State: task.ApplyPending, HeldFor: []string{"x"}}
	})
	add("successor", func(r *task.Task) { r.Contract.Key, r.Session = "k", held.Session })
	add("unread", func(r *task.Task) { r.Notices = []task.Issued{{}} })
	add("running", func(r *task.Task) { r.State = task.Running })
	old := add("old", func(r *task.Task) { r.Delivery = task.Delivery{Apply: "x", Target: "t"} })
	require.NoError(t, s.PutResult(ctx, old, []byte("x")))
	require.NoError(t, s.EndApply(ctx, old, store.Claim{State: task.ApplyApplied}))

	require.Empty(t, must(s.Expired(ctx, time.Now().Add(-time.Second*30), 10))(t))
	require.Equal(t, []task.ID{"old"}, must(s.Expired(ctx, later, 10))(t))
	require.NoError(t, s.Delete(ctx, "running"))
	require.NoError(t, s.Delete(ctx, "old"))
	require.NoError(t, s.Shrink(ctx, later))
	require.Equal(t, 4, must(s.Count(ctx, task.Filter{}))(t))
	require.Empty(t, must(s.Keys(ctx, "old"))(t))
	require.NotEmpty(t, must(s.Keys(ctx, "held"))(t))
	require.Equal(t, old.ID, must(s.Target(ctx, old.Targets()[0]))(t).Writer, "the held task must still see this write")

	for _, id := range []task.ID{"held", "running"} {
		record := must(s.Get(ctx, id))(t)
		record.State, record.Apply = task.Done, nil
		put(t, s, &record)
	}
	require.NoError(t, s.Shrink(ctx, later))
	require.Empty(t, must(s.Target(ctx, old.Targets()[0]))(t).Writer)
	require.NoError(t, s.Add(ctx, newTask("old")))
	_, err := s.Result(ctx, "old")
	require.ErrorIs(t, err, task.ErrNotFound, "the new task has nothing of the old one")
}
