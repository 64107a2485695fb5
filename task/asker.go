package task

// Asker is a workflow that dispatched a task, and is sent the task as a signal whenever its standing changes.
type Asker struct {
	// Workflow is an ID with no run, so the signal reaches a workflow that has continued as new.
	Workflow string `json:"workflow_id"`
	// Standing and Decisions are as of the last signal.
	Standing  Standing `json:"standing,omitempty"`
	Decisions int      `json:"decisions,omitempty"`
}
