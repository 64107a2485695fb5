package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/task"
)

// Loading asks which record a run should go on from. Package control has the step, since it may read Temporal's history.
type Loading struct {
	// Task is the workflow's input, or the record that the run has now.
	Task task.Task `json:"task"`
	// Reset is set in a run that an operator has taken back to an earlier point.
	Reset bool `json:"reset,omitempty"`
	// TakesOver is set in a run that continues Task.Run, which release 0.1 began.
	TakesOver bool `json:"released,omitempty"`
}

// Loaded is the answer to a Loading.
type Loaded struct {
	// Known is false for a task that Snapshot has yet to admit.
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

// Snapshot admits a task that came through Temporal, and takes its baseline.
func (s *Steps) Snapshot(ctx context.Context, t task.Task) (task.Task, error) {
	defer engine.Heartbeat(ctx)()
	admitted, err := admission.FromWorkflow(ctx, s.host, t, activity.GetInfo(ctx))
	return admitted, s.host.Scrubber(t.ID).Failure(err)
}
