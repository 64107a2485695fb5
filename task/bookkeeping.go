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
	// KeepsLog is set for a task of release 0.1, whose log stays until the result is read.
	KeepsLog bool `json:"keeps_log,omitempty"`
}

// Public returns the task without the notes that the engine keeps in its record.
func (t Task) Public() Task {
	t.bookkeeping = bookkeeping{}
	return t
}

// Unmarked returns the task without the read marks that a store has added.
func (t Task) Unmarked() Task {
	t.Unread, t.SessionHas = false, false
	return t
}
