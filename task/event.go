package task

import "slices"

// Event is news of a job from before its end. Each kind comes at most once.
type Event struct {
	// Kind is NoticeStalled or NoticeMatched.
	Kind NoticeKind `json:"kind"`
	// Quiet is how long a stalled job had been silent, and Prompt says that it seemed to wait for input.
	Quiet  Duration `json:"quiet,omitempty"`
	Prompt bool     `json:"prompt,omitempty"`
	// JobEnded is set if the job was over by the time that anybody could be told. Its result follows, so nobody is woken for this.
	JobEnded bool `json:"job_ended,omitempty"`
	// Lines is the output that goes with it, masked.
	Lines string `json:"lines,omitempty"`
}

// Event returns the task's event of one kind.
func (t Task) Event(kind NoticeKind) (Event, bool) {
	if i := slices.IndexFunc(t.Events, func(e Event) bool { return e.Kind == kind }); i >= 0 {
		return t.Events[i], true
	}
	return Event{}, false
}
