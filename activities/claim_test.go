package activities

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		"cut short":  {func() error { return ErrCutShort }, 1, task.ApplyUnknown},
		"a crash":    {func() error { panic("the worker dies") }, 1, task.ApplyUnknown},
		"a conflict": {func() error { return ErrConflict }, 2, task.ApplyApplied},
		"no write":   {func() error { return errors.New("no connection") }, 2, task.ApplyApplied},
	} {
		t.Run(name, func(t *testing.T) {
			claims, calls := openStore(t, filepath.Join(t.TempDir(), "store")), 0
			due := task.Task{Spec: task.Spec{ID: "a", Delivery: task.Delivery{Apply: "it"}}, Apply: &task.Apply{State: task.ApplyPending}}
			require.NoError(t, claims.Add(t.Context(), due))
			attempt := func(answer func() error) error {
				defer func() { _ = recover() }()
				open := func(context.Context) Judgement { return Judgement{Proceed: true} }
				return ApplyOnce(t.Context(), claims, due, open, func(ctx context.Context, _ task.Task, gate Gate) error {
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
