package workflows_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// flakyStore refuses records while it is down.
type flakyStore struct {
	*sqlite.Store
	down    atomic.Bool
	refused atomic.Int32
}

func (f *flakyStore) Put(ctx context.Context, t task.Task, base int) (bool, error) {
	if f.down.Load() {
		f.refused.Add(1)
		// A driver may call its failure final. That must not end the tries.
		return false, task.Permanent(errors.New("connection refused"))
	}
	return f.Store.Put(ctx, t, base)
}

// outage takes the store down when the job starts, and brings it back 20 s later.
func (s *story) outage(also func(part string) error) {
	var once sync.Once
	s.RegisterDelayedCallback(func() { s.store.down.Store(false) }, 20*time.Second)
	s.during = func(_ context.Context, reached string) error {
		if reached == "execute" {
			once.Do(func() { s.store.down.Store(true) })
		}
		return also(reached)
	}
}

func TestAResultReachesTheInboxWhenTheStoreIsBackThoughAChannelIsDead(t *testing.T) {
	s := newStory(t)
	s.outage(func(part string) error {
		if part == "notify" {
			return task.RetryAfter(errors.New("the service is down"), 10*time.Hour)
		}
		return nil
	})
	var soon task.Task
	s.RegisterDelayedCallback(func() { soon, _ = s.store.Get(t.Context(), "t") }, time.Minute)
	s.play(task.Delivery{})
	require.Positive(t, s.store.refused.Load())
	require.Equal(t, task.Delivering, soon.State)
	require.True(t, soon.Unread)
	require.Equal(t, "the service is down", soon.Notices[0].Sends[1].Error, "what changed during the outage follows")
}

func TestAStoreThatIsDownHoldsBackNoNotice(t *testing.T) {
	s, downAtNotice := newStory(t), false
	s.outage(func(part string) error {
		downAtNotice = downAtNotice || (part == "notify" && s.store.down.Load())
		return nil
	})
	s.play(task.Delivery{})
	require.True(t, downAtNotice)
	require.Equal(t, []task.NoticeKind{task.NoticeResult}, s.kinds())
}

func TestAnApplyAndAWakeWaitForTheStore(t *testing.T) {
	s, early := newStory(t), false
	s.outage(func(part string) error {
		early = early || ((part == "apply" || part == "wake") && s.store.down.Load())
		return nil
	})
	require.Equal(t, task.ApplyApplied, s.play(task.Delivery{Apply: "it", Wake: true}).Apply.State)
	require.False(t, early)
	require.Equal(t, []string{"apply", "wake"}, s.effects)
}

func TestACancelDuringAnOutageIsKept(t *testing.T) {
	s := newStory(t)
	s.outage(func(part string) error {
		if part == "rehash" {
			s.SignalWorkflow("cancel", nil)
		}
		return nil
	})
	require.Equal(t, task.ByCancel, s.play(everything).Interrupted)
	require.Empty(t, s.effects)
}

func TestARecordThatIsOutdatedAfterAnOutageGivesWay(t *testing.T) {
	s := newStory(t)
	s.outage(func(string) error { return nil })
	s.RegisterDelayedCallback(func() {
		later, err := s.store.Get(t.Context(), "t")
		require.NoError(t, err)
		later.State, later.Outcome, later.Verdict = task.Done, &task.Outcome{Kind: task.Lost}, &envelope.Verdict{Class: envelope.Advisory}
		later.Revision++
		_, err = s.store.Store.Put(t.Context(), later, later.Revision-1)
		require.NoError(t, err)
	}, 10*time.Second)
	require.Equal(t, task.Lost, s.play(task.Delivery{}).Outcome.Kind)
}

func TestASummaryThatFailsOnceIsMadeAgain(t *testing.T) {
	s := newStory(t)
	s.RegisterActivityWithOptions(func(context.Context) (string, error) { return "42", nil }, activity.RegisterOptions{Name: "count"})
	s.OnActivity(activities.Summarize, mock.Anything, mock.Anything, mock.Anything).Return(activities.Executed{}, errors.New("too slow")).Once()
	s.OnActivity(activities.Summarize, mock.Anything, mock.Anything, mock.Anything).Return(activities.New(parts.Host{}).Summarize)
	s.ExecuteWorkflow(workflows.Name, task.Task{Spec: task.Spec{ID: "t", Call: &task.Call{Activity: "count"}}})
	var ended task.Task
	require.NoError(t, s.GetWorkflowResult(&ended))
	require.Equal(t, "42", ended.Result)
	require.Empty(t, ended.Outcome.Detail)
}
