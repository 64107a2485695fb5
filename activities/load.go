package activities

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// Loading asks which record a run should go on from.
type Loading struct {
	// Task is the workflow's input, or the record that the run has now.
	Task task.Task `json:"task"`
	// Reset is set in a run that an operator has taken back to an earlier point.
	Reset bool `json:"reset,omitempty"`
	// Released is set in a run that takes over from Task.Run, which release 0.1 began.
	Released bool `json:"released,omitempty"`
}

// Loaded is the answer to a Loading.
type Loaded struct {
	// Known is false for a task that has yet to be vetted by Snapshot.
	Known bool `json:"known,omitempty"`
	// Record is the one to go on from, if that is not the one asked about.
	Record *task.Task `json:"record,omitempty"`
	// Run is this run's ID. Workflow code cannot use its own, which a reset changes on replay.
	Run      string `json:"run"`
	HasStore bool   `json:"has_store,omitempty"`
	// SearchAttributes is the host's.
	SearchAttributes bool `json:"search_attributes,omitempty"`
	// Rewound is set if a reset has brought back requests that an earlier run has handled.
	Rewound bool `json:"rewound,omitempty"`
}

// Load finds a task's latest record. A workflow's input may be old, or made up.
func (s *Steps) Load(ctx context.Context, l Loading) (Loaded, error) {
	defer engine.Heartbeat(ctx)()
	if s.Connected != nil {
		select {
		case s.Connected <- activity.GetClient(ctx):
		default:
		}
	}
	loaded := Loaded{Run: activity.GetInfo(ctx).WorkflowExecution.RunID, HasStore: s.host.Store != nil, SearchAttributes: s.host.SearchAttributes}
	t, known, err := s.latestRecord(ctx, l)
	if t.Unread, t.SessionHas = false, false; !engine.SameJSON(t, l.Task) {
		loaded.Record = &t
	}
	loaded.Known, loaded.Rewound = known, l.Reset && s.host.Store != nil && t.Run != loaded.Run
	return loaded, s.host.Scrubber(t.ID).Failure(err)
}

func (s *Steps) latestRecord(ctx context.Context, l Loading) (t task.Task, known bool, err error) {
	t = l.Task
	if s.host.Store != nil {
		stored, err := s.host.Store.Get(ctx, t.ID)
		if err != nil && !errors.Is(err, task.ErrNotFound) {
			return t, false, err
		}
		// The input of a task from another SDK has no time of dispatch to compare.
		sameTask := stored.Is(t) || (t.CreatedAt.IsZero() && (l.Reset || l.Released || stored.Revision == 0 || stored.Run == activity.GetInfo(ctx).WorkflowExecution.RunID))
		if known = err == nil && stored.Workflow == t.Workflow && sameTask; known {
			t = stored
		}
	}
	switch {
	case l.Released:
		return s.takeOver(ctx, l.Task, t, known)
	case s.host.Store != nil:
		return t, known, nil
	}
	if t.Delivery.Apply != "" && !t.CreatedAt.IsZero() {
		var decided task.Task
		if err := activity.GetClient(ctx).GetWorkflow(ctx, DecisionID(t), "").Get(ctx, &decided); err == nil {
			t.Outcome, t.Verdict, t.Apply, t.Interrupted = decided.Outcome, decided.Verdict, decided.Apply, decided.Interrupted
		} else if !engine.IsNotFound(err) {
			return t, false, err
		}
	}
	return engine.Distrusted(t), s.host.Admit == nil && !t.CreatedAt.IsZero() && t.Origin == task.FromHost, nil
}

// takeOver finds out from its history how far a run of release 0.1 got. The
// store's record, where there is one, lacks only what a call returned since.
func (s *Steps) takeOver(ctx context.Context, input, stored task.Task, known bool) (task.Task, bool, error) {
	if known && (stored.Call == nil || stored.Outcome != nil) {
		return stored, true, nil
	}
	last, err := LastRecord(ctx, s.host, activity.GetClient(ctx), input.Workflow, input.Run)
	if errors.Is(err, ErrUnreadable) {
		last, err = stored, nil
		last.Interrupted = task.ByStuck
	}
	last = engine.FromRelease(last)
	last.ID, last.Workflow = input.ID, input.Workflow
	if known {
		last.Revision, last.KeepsLog = stored.Revision, stored.KeepsLog
	}
	// The old run vetted it, if it got as far as a baseline.
	return last, !last.CreatedAt.IsZero(), err
}

// DecisionID names the workflow that remembers what became of a task's result, for a host with no store.
func DecisionID(t task.Task) string {
	return fmt.Sprintf("%s/decision/%d", t.Workflow, t.CreatedAt.UnixMilli())
}
