// Package adapters has the worker's own notifiers, reporters, wakers and key
// source, for other hosts of the plugin. Package local has its runner and applier.
package adapters

import (
	"cmp"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// How long one attempt may take.
const (
	sendTimeout   = 30 * time.Second
	reportTimeout = time.Minute
)

// Command is a program to run. Its arguments pass through no shell.
type Command struct {
	Argv []string
	// Dir is where it runs. Default: the host's own directory.
	Dir string
	// Env is its whole environment, as NAME=VALUE entries. Default: none.
	Env []string
	// Timeout is how long one run may take. Default: 30 s, or a minute for a report.
	Timeout time.Duration
}

func (c Command) check() error {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return errors.New("the command is empty: name a program in Argv")
	}
	return nil
}

func (c Command) timeout(usual time.Duration) time.Duration { return cmp.Or(c.Timeout, usual) }

func (c Command) program() program.Command {
	return program.Command{Argv: c.Argv, Dir: c.Dir, Env: c.Env}
}
