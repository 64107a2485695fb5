// Package notify sends a notice to one channel, once. Retrying is the workflow's.
package notify

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/rouse/rouse/internal/program"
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

// split parts a notice's text into a title and a body.
func split(notice task.Notice) (title, body string) {
	title, body, _ = strings.Cut(notice.Text, "\n")
	return title, strings.TrimLeft(body, "\n")
}
