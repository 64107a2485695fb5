package replay

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/control"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// recorded is a Temporal client that knows one history.
type recorded struct {
	client.Client
	events []*history.HistoryEvent
}

func (r recorded) GetWorkflowHistory(context.Context, string, string, bool, enums.HistoryEventFilterType) client.HistoryEventIterator {
	return &r
}

func (r *recorded) HasNext() bool { return len(r.events) > 0 }

func (r *recorded) Next() (*history.HistoryEvent, error) {
	next := r.events[0]
	r.events = r.events[1:]
	return next, nil
}

// A run of release 0.1 goes on from what its history shows, wherever that stops.
func TestEachPointOfAReleasedHistoryGivesARecordToGoOnFrom(t *testing.T) {
	for _, name := range append(paths, "channel-slow") {
		if name == "log" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			events := load(t, firstRelease, name).GetEvents()
			var end task.Task
			result := events[len(events)-1].GetWorkflowExecutionCompletedEventAttributes().GetResult()
			require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(result, &end))

			var last task.Task
			jobBegan := false
			for i, event := range events[:len(events)-1] {
				before := last
				var err error
				last, err = control.New(recorded{events: events[:i+1]}, engine.New(rouse.Host{}), "", nil).LastRecord(t.Context(), "", "")
				require.NoError(t, err)
				step := event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName()
				jobBegan = jobBegan || step == activities.Call || step == "job" || event.GetEventType() == enums.EVENT_TYPE_START_CHILD_WORKFLOW_EXECUTION_INITIATED
				require.False(t, jobBegan && last.State == task.Queued, "after event %d the job would start twice", i+1)
				require.False(t, before.Outcome != nil && last.Outcome == nil, "event %d takes the outcome back", i+1)
				if !last.CreatedAt.IsZero() {
					require.Equal(t, end.Envelope, last.Envelope, "event %d moves the baseline", i+1)
				}
			}
			require.Equal(t, end.Interrupted, last.Interrupted)
			require.Equal(t, end.Standing() == task.Dismissed, last.Standing() == task.Dismissed)
			if end.Call != nil && end.Outcome.Kind == task.Succeeded {
				require.Equal(t, end.Result, last.Result, "a call's result exists nowhere else")
			}
		})
	}
}
