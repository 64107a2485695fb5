package agents

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// Reporter has a model answer a self-contained brief. A failure that no retry
// can mend is a task.PermanentError. Give ctx a deadline: some CLIs never give up.
type Reporter interface {
	Report(ctx context.Context, brief string) (string, error)
}

// CommandReporter is a program that takes the brief on stdin and prints the report.
type CommandReporter struct {
	Argv []string
	Dir  string
	// Env is scrubbed before use.
	Env program.Env
}

// Report implements Reporter.
func (r CommandReporter) Report(ctx context.Context, brief string) (string, error) {
	out, err := run(ctx, program.Command{Argv: r.Argv, Dir: r.Dir, Env: Scrub(r.Env), Stdin: []byte(brief)})
	if err != nil {
		return "", err
	}
	return nonEmpty(string(out.Stdout), "the report command")
}

func nonEmpty(report, from string) (string, error) {
	if report = strings.TrimSpace(report); report == "" {
		return "", fmt.Errorf("%s gave an empty report", from)
	}
	return report, nil
}

// run is Command.Run, for which a program that cannot start is a permanent failure.
func run(ctx context.Context, command program.Command) (program.Output, error) {
	if len(command.Argv) == 0 {
		return program.Output{}, task.Permanent(errors.New("the command is empty: name a program in the config"))
	}
	out, err := command.Run(ctx)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		err = task.Permanent(err)
	}
	return out, err
}
