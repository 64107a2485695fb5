package task

import (
	"fmt"
	"slices"
	"strconv"
)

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
	NoticeMatched      NoticeKind = "matched"       // the job is still running, and has printed what was waited for
	NoticeTerminated   NoticeKind = "terminated"    // the workflow was ended from outside
)

// byWeight orders the kinds. When one notice brings several pieces of news, it
// takes the kind of the weightiest.
var byWeight = []NoticeKind{NoticeStalled, NoticeMatched, NoticeVerdict, NoticeApply, NoticeReport, NoticeReportFailed, NoticeWakeFailed, NoticeTerminated, NoticeResult}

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

// NextNoticeID is the ID of the task's next notice. It holds the time of dispatch,
// so that a receiver does not drop the notice of a later task with the same ID.
func (t Task) NextNoticeID(kind NoticeKind) string {
	return fmt.Sprintf("%s-%s-%d-%s", t.ID, kind, len(t.Notices)+1, strconv.FormatInt(t.CreatedAt.UnixMilli(), 36))
}

// DueWake returns the notice whose news the session is still to be woken for.
// News of a running job is no longer due once the job has ended.
func (t Task) DueWake() (notice Issued, due bool) {
	for _, notice := range slices.Backward(t.Notices) {
		if t.Outcome == nil && notice.Wake == WakePending {
			return notice, t.Interrupted == ""
		}
		if notice.Kind == NoticeResult {
			return notice, t.Interrupted == "" && t.Settled() && t.Wake != nil && t.Wake.State == WakePending
		}
	}
	return Issued{}, false
}

// Pushed reports whether the result has reached a person or the session by some way other than the inbox.
func (t Task) Pushed() bool {
	return t.SessionHas || slices.ContainsFunc(t.Notices, func(notice Issued) bool {
		return notice.Kind == NoticeResult && slices.ContainsFunc(notice.Sends, func(send Send) bool {
			return send.Channel != Inbox && send.State == SendDelivered
		})
	})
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
	Sends []Send `json:"sends,omitzero"`
	// Wake is how far the wake got that goes with news of a running job. A result's is Task.Wake.
	Wake WakeState `json:"wake,omitempty"`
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
