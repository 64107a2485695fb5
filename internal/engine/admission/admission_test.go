package admission

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// memory keeps tasks in a map.
type memory map[task.ID]task.Task

func (m memory) Get(_ context.Context, id task.ID) (task.Task, error) {
	if t, ok := m[id]; ok {
		return t, nil
	}
	return task.Task{}, task.ErrNotFound
}

func (m memory) Add(_ context.Context, t task.Task) error {
	if _, ok := m[t.ID]; ok {
		return parts.ErrIDTaken
	}
	m[t.ID] = t
	return nil
}

func first() task.Task {
	return task.Task{Spec: task.Spec{ID: "t", Owner: "ann", Argv: []string{"make", "secret-plan"}}, Asker: &task.Asker{Workflow: "chat", Run: "1"}}
}

// requestFor is from a host that fills in a kind. prepared is called in place of a baseline.
func requestFor(asked task.Task, prepared func()) Request {
	asked.Fingerprint = Fingerprint(asked)
	return Request{ID: asked.ID, Fingerprint: asked.Fingerprint, Prepare: func(context.Context) (task.Task, error) {
		prepared()
		asked.Contract.Kind = "build"
		return asked, nil
	}}
}

func TestAKnownIDIsARepeatOnlyForTheSameRequestFromTheSameCaller(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*task.Task)
		repeat bool
	}{
		"the same":        {func(*task.Task) {}, true},
		"other words":     {func(t *task.Task) { t.Title, t.Why = "Plan", "To see" }, true},
		"another command": {func(t *task.Task) { t.Argv = []string{"make"} }, false},
		"another apply":   {func(t *task.Task) { t.Delivery.Apply = "cp" }, false},
		"another owner":   {func(t *task.Task) { t.Owner = "bob" }, false},
		"another run":     {func(t *task.Task) { t.Asker.Run = "2" }, false},
		"no workflow":     {func(t *task.Task) { t.Asker = nil }, false},
	} {
		t.Run(name, func(t *testing.T) {
			records, baselines := memory{}, 0
			kept, repeat, err := Admit(t.Context(), records, requestFor(first(), func() { baselines++ }))
			require.NoError(t, err)
			require.False(t, repeat)

			again := first()
			c.change(&again)
			got, repeat, err := Admit(t.Context(), records, requestFor(again, func() { baselines++ }))
			require.Equal(t, c.repeat, repeat)
			require.Equal(t, 1, baselines)
			require.Equal(t, memory{"t": kept}, records)
			if c.repeat {
				require.Equal(t, kept, got)
				return
			}
			require.ErrorIs(t, err, parts.ErrIDTaken)
			require.True(t, task.IsRefused(err))
			require.Zero(t, got)
			require.NotContains(t, err.Error(), "secret-plan")
		})
	}
}

func TestOfTwoRequestsThatRaceTheSecondIsARepeat(t *testing.T) {
	records := memory{}
	_, repeat, err := Admit(t.Context(), records, requestFor(first(), func() {
		_, _, err := Admit(t.Context(), records, requestFor(first(), func() {}))
		require.NoError(t, err)
	}))
	require.NoError(t, err)
	require.True(t, repeat)
}

func TestARecordWithNoFingerprintIsComparedByItsSpec(t *testing.T) {
	_, repeat, err := Admit(t.Context(), memory{"t": first()}, requestFor(first(), t.FailNow))
	require.NoError(t, err)
	require.True(t, repeat)
}

func TestARefusedRequestLeavesItsIDFree(t *testing.T) {
	records, refusal := memory{}, task.Refuse(errors.New("no"))
	_, _, err := Admit(t.Context(), records, Request{ID: "t", Prepare: func(context.Context) (task.Task, error) { return first(), refusal }})
	require.ErrorIs(t, err, refusal)
	require.Empty(t, records)
}
