package task

import "slices"

// NoticeKind says what a notice is news of.
type NoticeKind string

// The kinds of notice. Every one carries the task, and so the tail.
const (
	NoticeResult       NoticeKind = "result"        // the job ended
	NoticeReport       NoticeKind = "report"        // the report is in
	NoticeReportFailed NoticeKind = "report_failed" // there will be no report
	NoticeWakeFailed   NoticeKind = "wake_failed"   // the agent was not reached, or never answered
	NoticeApply        NoticeKind = "apply"         // the apply's state changed
	NoticeVerdict      NoticeKind = "verdict"       // the verdict changed
	NoticeStalled      NoticeKind = "stalled"       // the job is still running, and has gone quiet
	NoticeTerminated   NoticeKind = "terminated"    // the workflow was ended from outside
)

// byWeight orders the kinds. When one notice brings several pieces of news, it
// takes the kind of the weightiest.
var byWeight = []NoticeKind{NoticeStalled, NoticeVerdict, NoticeApply, NoticeReport, NoticeReportFailed, NoticeWakeFailed, NoticeTerminated, NoticeResult}

// Or returns the weightier of two kinds.
func (k NoticeKind) Or(other NoticeKind) NoticeKind {
	if slices.Index(byWeight, other) > slices.Index(byWeight, k) {
		return other
	}
	return k
}

// NewsCount is the number of notices that a reader of t has no more need of.
func (t Task) NewsCount() int {
	if t.Untold != "" {
		return len(t.Notices) + 1
	}
	return len(t.Notices)
}

// Inbox is the channel that is always on.
const Inbox = "inbox"

// Notice is what a channel receives.
type Notice struct {
	// ID is the same on every retry, so a receiver can drop repeats.
	ID   string     `json:"id"`
	Kind NoticeKind `json:"kind"`
	// Text is plain text for a person. Its first line can serve as a title.
	Text string `json:"text"`
	Task Task   `json:"task"`
}

// Issued is a notice's entry in its task.
type Issued struct {
	ID   string     `json:"id"`
	Kind NoticeKind `json:"kind"`
	// Sends is nil until the channels have been looked up.
	Sends []Send `json:"sends,omitempty"`
}

// SendState says how far a notice got on one channel.
type SendState string

// The states of a send.
const (
	SendPending   SendState = "pending" // being tried, or tried again
	SendDelivered SendState = "delivered"
	SendFailed    SendState = "failed"
)

// Send is the delivery of one notice on one channel.
type Send struct {
	Channel string    `json:"channel"`
	State   SendState `json:"state"`
	Error   string    `json:"error,omitempty"`
}
