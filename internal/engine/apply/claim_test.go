package apply

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
)

func TestAnApplyIsRepeatedOnlyIfItWroteNothing(t *testing.T) {
	for name, c := range map[string]struct {
		first func() error
		calls int
		want  task.ApplyState
	}{
		"applied":    {func() error { return nil }, 1, task.ApplyApplied},
		"failed":     {func() error { return task.Permanent(errors.New("no")) }, 1, task.ApplyFailed},
		"cut short":  {func() error { return parts.ErrCutShort }, 1, task.ApplyUnknown},
		"a crash":    {func() error { panic("the worker dies") }, 1, task.ApplyUnknown},
		"a conflict": {func() error { return parts.ErrConflict }, 2, task.ApplyApplied},
		"no write":   {func() error { return errors.New("no connection") }, 2, task.ApplyApplied},
	} {
		t.Run(name, func(t *testing.T) {
			claims, calls := openTestStore(t, filepath.Join(t.TempDir(), "store")), 0
			due := task.Task{Spec: task.Spec{ID: "a", Delivery: task.Delivery{Apply: "it"}}, Apply: &task.Apply{State: task.ApplyPending}}
			require.NoError(t, claims.Add(t.Context(), due))
			attempt := func(answer func() error) error {
				defer func() { _ = recover() }()
				open := func(context.Context) parts.Judgement { return parts.Judgement{Proceed: true} }
				return Once(t.Context(), claims, due, open, func(ctx context.Context, _ task.Task, gate parts.Gate) error {
					calls++
					assert.True(t, gate(ctx).Proceed)
					return answer()
				})
			}
			_ = attempt(c.first)
			assert.Equal(t, c.want, stateAfter(attempt(func() error { return nil })))
			assert.Equal(t, c.calls, calls)
		})
	}
}

func openTestStore(t *testing.T, path string) store.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}
