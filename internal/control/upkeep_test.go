package control

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func manyIDs(n int) (ids []task.ID) {
	for i := range n {
		ids = append(ids, task.ID(fmt.Sprint("t", i)))
	}
	return ids
}

// look is one look of recovery. It returns the tasks that Temporal would be asked about.
func (c *checkTimes) look(idle []task.ID, now *time.Time) ([]task.ID, bool) {
	due, unchecked := c.next(slices.Clone(idle))
	for _, id := range due {
		*now = now.Add(time.Millisecond)
		(*c)[id] = *now
	}
	return due, unchecked
}

func TestAFailedStartIsCheckedAtOnceHoweverManyJobsRun(t *testing.T) {
	var checked checkTimes
	idle, now := manyIDs(1000), time.Now()
	for _, settled := range []bool{false, true} {
		for unchecked := settled; unchecked; {
			_, unchecked = checked.look(idle, &now)
		}
		idle = append(idle, task.NewID())
		due, unchecked := checked.look(idle, &now)
		require.Equal(t, idle[len(idle)-1], due[0])
		require.Len(t, due, checksPerLook)
		require.Equal(t, !settled, unchecked)
	}
}

func TestEveryRunningTaskStillHasItsTurn(t *testing.T) {
	var checked checkTimes
	idle, now, checks := manyIDs(5*checksPerLook), time.Now(), map[task.ID]int{}
	for range 15 {
		due, _ := checked.look(idle, &now)
		for _, id := range due {
			checks[id]++
		}
	}
	for _, id := range idle {
		require.Equal(t, 3, checks[id], id)
	}
	checked.look(idle[:1], &now)
	require.Len(t, checked, 1, "a task that has gone on is forgotten")
}

// expiring is a store of nothing but old tasks, and a runner whose files of the oldest cannot be deleted.
type expiring struct {
	store.Store
	parts.Runner
	ids   []task.ID
	stuck []task.ID
}

func (e *expiring) Expired(_ context.Context, _ time.Time, limit int) ([]task.ID, error) {
	return slices.Clone(e.ids[:min(limit, len(e.ids))]), nil
}

func (e *expiring) Delete(_ context.Context, id task.ID) error {
	e.ids = slices.DeleteFunc(e.ids, func(other task.ID) bool { return other == id })
	return nil
}

func (*expiring) Get(_ context.Context, id task.ID) (task.Task, error) {
	return task.Task{Spec: task.Spec{ID: id}}, nil
}

func (*expiring) Shrink(context.Context, time.Time) error { return nil }

func (e *expiring) Forget(id task.ID) error {
	if slices.Contains(e.stuck, id) {
		return os.ErrPermission
	}
	return nil
}

func TestTasksThatCannotBeDeletedHoldUpNoOther(t *testing.T) {
	for _, stuck := range []int{1, expireBatch + 1} {
		e := &expiring{ids: manyIDs(3 * expireBatch), stuck: manyIDs(stuck)}
		err := New(nil, engine.New(parts.Host{Store: e, Runner: e}), "", nil).expire(t.Context(), e.Expired, time.Now())
		require.ErrorIs(t, err, os.ErrPermission)
		require.ErrorContains(t, err, "task t0")
		require.Equal(t, e.stuck, e.ids)
	}
}
