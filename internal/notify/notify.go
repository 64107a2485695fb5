// Package notify sends a notice to one channel, once. Retrying is the workflow's.
package notify

import (
	"context"
	"encoding/json"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// Channel is one way to reach the human.
type Channel interface {
	// Send returns nil once the notice is delivered. A failure that no retry can
	// mend is a task.PermanentError.
	Send(ctx context.Context, notice task.Notice) error
	// Check finds, without sending, a setting with which no send could work.
	Check() error
}

// Screen is a channel that a person reads. NewPaced makes a Channel of it.
type Screen interface {
	// Show delivers a message that fits. Its errors are as Channel's.
	Show(ctx context.Context, m Message) error
	// Fits reports whether the service takes a message whole, once it is escaped.
	Fits(m Message) bool
	// Check is as Channel's.
	Check() error
}

// Command is a program that takes a notice as JSON on stdin, and exits 0 once it is delivered.
type Command struct {
	Argv []string
	Dir  string
	Env  program.Env
}

// Check implements Channel.
func (Command) Check() error { return nil }

// Send implements Channel. A missing program is tried again, since the user may yet fix the config.
func (c Command) Send(ctx context.Context, notice task.Notice) error {
	line, err := json.Marshal(notice)
	if err != nil {
		return task.Permanent(err)
	}
	_, err = program.Command{Argv: c.Argv, Dir: c.Dir, Env: c.Env, Stdin: append(line, '\n')}.Run(ctx)
	return err
}
