package task

// Asker is a workflow that dispatched a task, and is sent the task as a signal whenever its standing changes.
type Asker struct {
	// Workflow is an ID with no run, so the signal reaches a workflow that has continued as new.
	Workflow string `json:"workflow_id"`
	// Run is the run that dispatched the task. Only that run may repeat the dispatch.
	Run string `json:"run_id,omitempty"`
	// Standing and Decisions are as of the last signal.
	Standing  Standing `json:"standing,omitempty"`
	Decisions int      `json:"decisions,omitempty"`
}
