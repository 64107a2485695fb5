package task

import "github.com/rouse/rouse/envelope"

// bookkeeping is what the engine notes in a task's record for itself. It is no
// part of the contract: it may change in any release, and no API or notice shows it.
type bookkeeping struct {
	// Fingerprint is that of the request that made the task. It tells a repeat from another request with the same ID.
	Fingerprint envelope.Digest `json:"fingerprint,omitempty"`
	// Untold is the kind of the next notice, while there is news for one.
	Untold NoticeKind `json:"untold,omitempty"`
	// CallRun is the run of the workflow that started the job, if that is a Call.
	CallRun string `json:"call_run_id,omitempty"`
	// LastRequest is the last request to steer the task that changed it, so that a repeat changes nothing.
	LastRequest string `json:"last_request,omitempty"`
	// Restarts counts the times that its workflow was stuck and was started again.
	Restarts int `json:"restarts,omitempty"`
	// NeedsSlot is set if the job counts against the host's limits on jobs at once.
	NeedsSlot bool `json:"needs_slot,omitempty"`
	// TriesLocally is set if the workflow first tries the job and its notice as local activities. The workflows of release 0.2 did not.
	TriesLocally bool `json:"tries_locally,omitempty"`
	// InputKept is set if the call's input is in the store, and not in the task.
	InputKept bool `json:"input_kept,omitempty"`
	// LaterRuns lists the runs after FirstRun that have made a record of an owner's task, so that each can be erased.
	LaterRuns []string `json:"later_runs,omitempty"`
	// KeepsLog is set for a task of release 0.1, whose log stays until the result is read.
	KeepsLog bool `json:"keeps_log,omitempty"`
}

// Public returns the task without the notes that the engine keeps in its record.
func (t Task) Public() Task {
	t.bookkeeping = bookkeeping{}
	return t
}

// Unmarked returns the task without the read marks and the progress that a store has added.
func (t Task) Unmarked() Task {
	t.Unread, t.SessionHas, t.Progress = false, false, nil
	return t
}
