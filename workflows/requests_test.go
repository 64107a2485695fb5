package workflows_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// held plays a task whose key changes while its job runs, and sends signals once its first notice is on its way.
func (s *story) held(signals ...workflows.Signal) task.Task {
	var once sync.Once
	s.during = func(_ context.Context, part string) error {
		switch part {
		case "execute":
			s.key.Store("2")
		case "notify":
			once.Do(func() {
				for _, signal := range signals {
					s.SignalWorkflow(string(signal), workflows.Acceptance{})
				}
			})
		}
		return nil
	}
	return s.play(task.Delivery{Apply: "it"})
}

func TestDecisionsOnAHeldResult(t *testing.T) {
	const accept, dismiss, cancel = workflows.SignalAccept, workflows.SignalDismiss, workflows.SignalCancel
	for name, c := range map[string]struct {
		signals []workflows.Signal
		want    task.ApplyState
		applies int
	}{
		"none leaves it waiting":       {nil, task.ApplyPending, 0},
		"an accept applies it":         {[]workflows.Signal{accept}, task.ApplyApplied, 1},
		"a second accept does nothing": {[]workflows.Signal{accept, accept}, task.ApplyApplied, 1},
		"a dismiss is final":           {[]workflows.Signal{dismiss, accept}, task.ApplyDismissed, 0},
		"a cancel is final":            {[]workflows.Signal{cancel, accept}, task.ApplySkipped, 0},
		"a redelivery applies nothing": {[]workflows.Signal{workflows.SignalRedeliver}, task.ApplyPending, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStory(t)
			require.Equal(t, c.want, s.held(c.signals...).Apply.State)
			require.Len(t, s.effects, c.applies)
		})
	}
}

func TestAStartWithAKnownIDRunsNothingAgain(t *testing.T) {
	first := newStory(t)
	done := first.play(task.Delivery{Apply: "it"})
	for name, c := range map[string]struct {
		delivery task.Delivery
		want     task.OutcomeKind
	}{
		"the same request gets the task": {task.Delivery{Apply: "it"}, task.Succeeded},
		"another request gets a notice":  {task.Delivery{Apply: "that"}, task.NotStarted},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			earlier := done
			earlier.Run = "an earlier run"
			require.NoError(t, s.store.Add(t.Context(), earlier))
			again := s.play(c.delivery)
			require.Equal(t, c.want, again.Outcome.Kind)
			require.Equal(t, c.want == task.Succeeded, again.Is(done))
			require.Equal(t, c.want == task.Succeeded, len(s.notices) == 0)
			require.Empty(t, s.effects)
		})
	}
}
