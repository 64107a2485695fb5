package supervisor

import (
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/match"
	"github.com/rouse/rouse/task"
)

// EventKind is something that a running job is reported for.
type EventKind string

// The kinds of event.
const (
	Matched EventKind = "matched"
	Stalled EventKind = "stalled"
	// Resumed says that a job that had stalled has printed again.
	Resumed EventKind = "resumed"
)

// listenerPatience is how long a worker has to take the word of an event, before the supervisor calls for one.
const listenerPatience = 200 * time.Millisecond

// Event is the record of an event.
type Event struct {
	Kind EventKind `json:"kind"`
	// Match is the line that matched, and InTailFile says that it is in the job's own log.
	Match      match.Match `json:"match,omitzero"`
	InTailFile bool        `json:"in_tail_file,omitempty"`
	// Quiet is how long the job had been idle, and Sign is what it seemed to be stopped at.
	Quiet  task.Duration `json:"quiet,omitempty"`
	Sign   task.Sign     `json:"sign,omitempty"`
	Editor string        `json:"editor,omitempty"`
}

// file is the same for a stall and its end, so that each record replaces the other.
func (k EventKind) file() string {
	if k == Resumed {
		k = Stalled
	}
	return string(k) + ".json"
}

// announce records an event and lets the worker know, starting one if none is listening.
func (l *jobLock) announce(event Event, callWorker func()) {
	if home.Post(l.dir, event.Kind.file(), event) != nil {
		// The disk is full. The result is still to come, and has the reserve.
		return
	}
	_, _ = l.alive.Write([]byte{1})
	time.AfterFunc(listenerPatience, func() {
		if pending(l.alive) {
			callWorker()
		}
	})
}

// firstEvent returns an event of one of the kinds, if there has been one. That a
// job was once quiet is no news after its end.
func firstEvent(dir home.TaskDir, kinds []EventKind, ended bool) *Event {
	for _, kind := range kinds {
		if event, err := home.Read[Event](dir, kind.file()); err == nil && event.Kind == kind && (kind == Matched || !ended) {
			return &event
		}
	}
	return nil
}
