package task

import "slices"

// Sign is what a stalled job seemed to be stopped at.
type Sign string

// The signs. A job that is only silent has none.
const (
	SignPrompt   Sign = "prompt"   // its last line looks like a question
	SignEditor   Sign = "editor"   // an editor is open in it
	SignInput    Sign = "input"    // it is reading a stdin on which nothing comes
	SignWatching Sign = "watching" // it has printed a failure, and waits for files to change
)

// Event is news of a job from before its end. A task keeps the latest of each kind.
type Event struct {
	// Kind is NoticeStalled or NoticeMatched.
	Kind NoticeKind `json:"kind"`
	// Quiet is how long a stalled job had been silent, and Prompt says that it seemed to wait for input.
	Quiet  Duration `json:"quiet,omitempty"`
	Prompt bool     `json:"prompt,omitempty"`
	// Sign is what it seemed to be stopped at, and Editor names the program for SignEditor.
	Sign   Sign   `json:"sign,omitempty"`
	Editor string `json:"editor,omitempty"`
	// Cause is the line that best says why a job with SignWatching has failed, masked.
	Cause string `json:"cause,omitempty"`
	// Resumed is set once a stalled job has printed again.
	Resumed bool `json:"resumed,omitempty"`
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
