package parts

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// Waker tells the session that asked. MergingWaker is one that needs only a way to send.
type Waker interface {
	// Wake calls gate just before it sends, and sends only if the answer is to
	// proceed. WakeText words the message. It reports sent, acknowledged or skipped.
	Wake(ctx context.Context, t task.Task, gate Gate) (task.Wake, error)
}

// DefaultWakeDeadline is how long a sent wake may go unacknowledged before the
// human is told, where the waker sets no deadline of its own.
const DefaultWakeDeadline = 5 * time.Minute

// DefaultWakeBudget is how many messages a session may get in an hour.
const DefaultWakeBudget = 60

// MergingWaker is a Waker that needs only a way to send. With a Store, a session
// gets one message at a time, for all its tasks that are due, and within a
// budget. With none, each task gets a message of its own.
type MergingWaker struct {
	// Send hands a message to its session. It reports sent, acknowledged, or skipped with the reason. Required.
	Send func(ctx context.Context, m WakeMessage) (task.Wake, error)
	// Rules gives the limits for a task's session. Optional.
	Rules func(t task.Task) WakeRules
	// Activity says what a task's session is doing. waited is how long its wake has been held. Default: it is idle.
	Activity func(ctx context.Context, t task.Task, waited time.Duration) SessionActivity
	// BeingRead holds back the wake of a task that its session is waiting on right now. Optional.
	BeingRead func(id task.ID) bool
	// Withhold is given each result just before it is sent, and may keep it back. The result is
	// judged again once BeingRead no longer holds for it. It needs a Store. Optional.
	Withhold func(ctx context.Context, j Judgement) bool
	// Unreachable says why a task's session certainly cannot be woken, or returns "". The
	// first notice then says so, and no wake is tried. That notice waits for it. Optional.
	Unreachable func(ctx context.Context, t task.Task) string
}

// WakeRules are the limits on a session's wakes. A zero field has its default.
type WakeRules struct {
	// Budget is the most messages in an hour. It stops an agent that starts a job on every wake.
	Budget int
	// Deadline is how long a sent message may go unacknowledged before the human is told.
	Deadline time.Duration
}

// SessionActivity is what a session is doing. Its wakes wait unless it is idle.
type SessionActivity int

// What a session can be doing.
const (
	SessionIdle SessionActivity = iota
	SessionBusy
	// SessionAnswering is busy with an earlier message, which shows that the message arrived.
	SessionAnswering
)

// WakeMessage is one message to a session.
type WakeMessage struct {
	// ID and Marker stay the same on a retry, unless more tasks have joined the message.
	ID string
	// Marker is a random word. Put it in the text, and a prompt that holds it shows that the message arrived.
	Marker  string
	Session task.SessionID
	// Judged are the tasks, failures first. One with no outcome is still running. WakeText words them.
	Judged []Judgement
}

// Tasks returns the message's tasks.
func (m WakeMessage) Tasks() []task.Task {
	var tasks []task.Task
	for _, j := range m.Judged {
		tasks = append(tasks, j.Task.Public())
	}
	return tasks
}

// NewMarker returns a word that nobody could guess.
func NewMarker() string { return "rouse-" + strings.ToLower(rand.Text()) }

// NewWakeMessage makes one message of the judged tasks of a session.
func NewWakeMessage(judged []Judgement) WakeMessage {
	var notices []string
	for _, j := range judged {
		notice, _ := j.Task.DueWake()
		// A receiver drops an ID that it has seen, and a wake whose turn died must get through again.
		notices = append(notices, string(j.Task.ID)+" "+notice.ID+strings.Repeat(" again", j.Task.DeadTurns))
	}
	slices.Sort(notices)
	slices.SortStableFunc(judged, func(a, b Judgement) int { return task.FailuresFirst(a.Task, b.Task) })
	const idLength = 20
	id := envelope.Sum([]byte(strings.Join(notices, "\n")))[:idLength]
	return WakeMessage{ID: "wake-" + string(id), Marker: NewMarker(), Session: judged[0].Task.Session, Judged: judged}
}

// Wake implements Waker, for a host with no Store.
func (w *MergingWaker) Wake(ctx context.Context, t task.Task, gate Gate) (task.Wake, error) {
	judgement := gate(ctx)
	if !judgement.Proceed {
		return task.Wake{State: task.WakeSkipped}, nil
	}
	wake, err := w.Send(ctx, NewWakeMessage([]Judgement{judgement}))
	return w.WithDeadline(t, wake), err
}

// RulesFor returns the limits for a task's session, with the defaults filled in.
func (w *MergingWaker) RulesFor(t task.Task) (rules WakeRules) {
	if w.Rules != nil {
		rules = w.Rules(t)
	}
	return WakeRules{Budget: cmp.Or(rules.Budget, DefaultWakeBudget), Deadline: cmp.Or(rules.Deadline, DefaultWakeDeadline)}
}

// WithDeadline gives a sent wake the session's deadline, unless it has one.
func (w *MergingWaker) WithDeadline(t task.Task, wake task.Wake) task.Wake {
	if wake.State == task.WakeSent && wake.Deadline.IsZero() {
		wake.Deadline = time.Now().UTC().Add(w.RulesFor(t).Deadline)
	}
	return wake
}
