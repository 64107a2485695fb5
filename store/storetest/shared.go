package storetest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func sessions(t *testing.T, s, other store.Store) {
	ctx, at := t.Context(), time.Now().UTC()
	require.Zero(t, must(s.Session(ctx, "s"))(t))
	set := map[string]string{"a": "1\x00", "empty": "", "gone": "x"}
	require.NoError(t, s.ChangeSession(ctx, "s", store.SessionChange{Set: set, Session: store.Session{Cleared: at}}))
	require.NoError(t, s.ChangeSession(ctx, "s", store.SessionChange{Unset: []string{"gone"}, Session: store.Session{Prompted: at.Add(1)}}))
	require.Equal(t, store.Session{Cleared: at, Prompted: at.Add(1)}, must(other.Session(ctx, "s"))(t))
	require.Equal(t, map[string]string{"empty": ""}, must(other.Keys(ctx, "s", "empty"))(t))

	tooMany := map[string]string{}
	for i := range store.MaxSessionKeys - 1 {
		tooMany[fmt.Sprint(i)] = "v"
	}
	require.True(t, task.IsRefused(s.ChangeSession(ctx, "s", store.SessionChange{Set: tooMany})))
	require.Equal(t, map[string]string{"a": "1\x00", "empty": ""}, must(other.Keys(ctx, "s"))(t))
}

func claims(t *testing.T, s, other store.Store) {
	ctx := t.Context()
	applying := func(id task.ID) task.Task {
		record := newTask(id)
		record.Delivery, record.Apply = task.Delivery{Apply: "x", Target: "doc"}, &task.Apply{State: task.ApplyPending}
		put(t, s, &record)
		return record
	}
	a, b, cancelled := applying("a"), applying("b"), applying("cancelled")
	target := func() store.Target { return must(other.Target(ctx, a.Targets()[0]))(t) }
	begin := func(record task.Task, seen store.Target) error {
		return s.BeginApply(ctx, record, []store.Target{seen})
	}

	stale := cancelled
	cancelled.Interrupted = task.ByCancel
	put(t, s, &cancelled)
	untouched := target()
	require.ErrorIs(t, begin(stale, untouched), store.ErrNotClaimed)

	require.NoError(t, begin(a, untouched))
	require.Equal(t, a.ID, target().Writing)
	require.ErrorIs(t, begin(a, target()), store.ErrNotClaimed)
	require.ErrorIs(t, begin(b, untouched), store.ErrNotClaimed, "the target has moved since b looked")
	require.Zero(t, must(other.Claim(ctx, b))(t))
	put(t, s, &a)
	require.Equal(t, task.ApplyPending, must(other.Claim(ctx, a))(t).State)

	require.NoError(t, s.EndApply(ctx, a, store.Claim{}))
	require.Empty(t, target().Writer+target().Writing, "a conflict is no write")
	require.NoError(t, begin(a, target()))
	// a dies here, and b is accepted in spite of it, and meets a conflict.
	require.NoError(t, begin(b, target()))
	require.NoError(t, s.EndApply(ctx, b, store.Claim{}))
	require.Equal(t, a.ID, target().Writer)

	before, failed := target(), store.Claim{State: task.ApplyFailed, Detail: "no"}
	require.NoError(t, begin(b, before))
	require.NoError(t, s.EndApply(ctx, b, failed))
	require.Equal(t, failed, must(other.Claim(ctx, b))(t))
	require.Equal(t, b.ID, target().Writer)
	require.Greater(t, target().WrittenAt, before.WrittenAt)
}

func locks(t *testing.T, one, other store.Store) {
	unlock := must(one.Lock(t.Context(), "held"))(t)
	must(other.Lock(t.Context(), "free"))(t)()
	for _, s := range []store.Store{one, other} {
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := s.Lock(impatient, "held")
		cancel()
		require.Error(t, err)
	}
	unlock()

	var holders atomic.Int32
	var group sync.WaitGroup
	for _, s := range []store.Store{one, other, one, other} {
		group.Go(func() {
			for range 20 {
				if unlock, err := s.Lock(t.Context(), "held"); assert.NoError(t, err) {
					assert.EqualValues(t, 1, holders.Add(1))
					_, _ = s.Session(t.Context(), "something to do meanwhile")
					holders.Add(-1)
					unlock()
				}
			}
		})
	}
	group.Wait()
}

func wakes(t *testing.T, s, other store.Store) {
	ctx, start := t.Context(), time.Now().UTC()
	wake := func(id task.ID, message string, state task.WakeState, after time.Duration) store.Wake {
		return store.Wake{Session: "s", Task: id, Notice: "n", Message: message, At: start.Add(after), Wake: task.Wake{State: state}}
	}
	budget := func() store.Budget { return must(other.Budget(ctx, "s", start))(t) }
	require.Zero(t, must(s.Wake(ctx, "a", "n"))(t))
	require.NoError(t, s.PutWakes(ctx, wake("a", "1", task.WakePending, 0), wake("b", "1", task.WakePending, 0), wake("old", "0", task.WakeSent, -time.Hour)))
	require.Equal(t, store.Budget{Messages: 1}, budget())
	failed := wake("a", "1", task.WakeFailed, 0)
	require.NoError(t, s.PutWakes(ctx, failed, wake("b", "1", task.WakeFailed, 0)))
	require.Equal(t, failed, must(other.Wake(ctx, "a", "n"))(t))
	require.Zero(t, budget())

	refused := wake("c", "2", task.WakeFailed, time.Second)
	refused.OverBudget = true
	require.NoError(t, s.PutWakes(ctx, refused))
	require.Equal(t, store.Budget{Told: true}, budget())
	require.NoError(t, s.PutWakes(ctx, wake("d", "3", task.WakeSent, time.Minute)))
	require.Equal(t, store.Budget{Messages: 1}, budget())
}
