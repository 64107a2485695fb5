package local

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine/apply"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

func TestClaimsInFilesLetEachTryBeginOnce(t *testing.T) {
	m, calls := &Machine{home: home.Home(t.TempDir()), folder: home.Tasks}, 0
	target := envelope.Facet{Kind: envelope.Target, Name: "it", Baseline: envelope.Reading{Digest: "0"}}
	due := task.Task{Spec: task.Spec{ID: "a", Delivery: task.Delivery{Apply: "it", Target: "it"}}, Envelope: envelope.Envelope{target}}
	target.Name = due.Targets()[0]
	require.NoError(t, os.MkdirAll(m.Dir(due.ID).Path(), home.DirMode))
	try := func(failures int, answer func() error) error {
		defer func() { _ = recover() }()
		due.Apply = &task.Apply{State: task.ApplyPending, Failures: failures}
		open := func(context.Context) parts.Judgement { return parts.Judgement{Proceed: true} }
		return apply.Once(t.Context(), fileClaims{m}, due, open, func(ctx context.Context, _ task.Task, gate parts.Gate) error {
			calls++
			gate(ctx)
			return answer()
		})
	}
	fail := func() error { return task.Permanent(errors.New("no")) }

	for range 2 {
		require.EqualError(t, try(0, fail), "no")
	}
	require.Equal(t, 1, calls, "a step that is repeated is no new try")

	require.ErrorIs(t, try(1, func() error { return parts.ErrConflict }), parts.ErrConflict)
	other, err := m.readTarget(t.Context(), parts.Query{Task: task.Task{Spec: task.Spec{ID: "b"}}, Facet: target, Moment: parts.AtDelivery})
	require.NoError(t, err)
	require.Equal(t, "a", other.Label, "the failed try still counts as a write")

	_ = try(1, func() error { panic("the worker dies") })
	require.ErrorIs(t, try(1, fail), parts.ErrCutShort)
	require.Equal(t, 3, calls)
}
