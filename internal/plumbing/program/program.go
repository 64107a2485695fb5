// Package program runs the short helper programs that users configure:
// notifiers, reporters, probes and the like. Jobs run under the supervisor.
package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Command is a program to run. Its arguments never pass through a shell.
type Command struct {
	Argv []string
	// Name is what errors call it, if Argv starts with a wrapper. Default: the program's name.
	Name  string
	Dir   string
	Env   Env
	Stdin []byte
	// Inherit lists open files that the program keeps, such as a lock that
	// must last as long as it does.
	Inherit []*os.File
}

// ExitError is a program that ran and failed. Its text holds the end of what
// the program printed, so mask it before it is shown.
type ExitError struct {
	Name string
	// Code is -1 if a signal ended the program.
	Code   int
	status string
	said   string
}

func (e *ExitError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s ended with %s: %s", e.Name, e.status, e.said), ": ")
}

// Run runs the command to its end, with no terminal. When ctx ends, the
// program's whole process group is killed and the error wraps ctx's.
func (c Command) Run(ctx context.Context) (Output, error) {
	name := cmp.Or(c.Name, filepath.Base(c.Argv[0]))
	// The system would report a missing directory as a missing program.
	if _, err := os.Stat(c.Dir); c.Dir != "" && errors.Is(err, os.ErrNotExist) {
		return Output{}, fmt.Errorf("cannot start %s: the directory is gone: %s", name, c.Dir)
	}
	path, err := c.Env.LookPath(c.Argv[0], c.Dir)
	if err != nil {
		return Output{}, fmt.Errorf("cannot start %w", err)
	}
	stdout, err := newStream()
	if err != nil {
		return Output{}, fmt.Errorf("cannot start %s: %w", name, err)
	}
	defer stdout.close()
	stderr, err := newStream()
	if err != nil {
		return Output{}, fmt.Errorf("cannot start %s: %w", name, err)
	}
	defer stderr.close()
	cmd := exec.CommandContext(ctx, path, c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = c.Dir, append(Env{}, c.Env...), c.Inherit
	cmd.Stdout, cmd.Stderr = stdout.writer, stderr.writer
	if len(c.Stdin) > 0 {
		// The input is a finished file. Through a pipe, the program would get only a part if this process were killed.
		stdin, err := namelessFile()
		if err == nil {
			defer stdin.Close()
			_, err = stdin.WriteAt(c.Stdin, 0)
		}
		if err != nil {
			return Output{}, fmt.Errorf("cannot write the input of %s: %w", name, err)
		}
		cmd.Stdin = stdin
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = pipeGrace

	err = cmd.Run()
	deadline := time.Now().Add(pipeGrace)
	out := Output{Stdout: stdout.finish(deadline), Stderr: stderr.finish(deadline)}
	switch state := cmd.ProcessState; {
	case state != nil && state.Success():
		return out, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return out, fmt.Errorf("%s did not finish in time: %w", name, ctx.Err())
	case ctx.Err() != nil:
		return out, fmt.Errorf("%s was stopped: %w", name, ctx.Err())
	case state != nil:
		return out, &ExitError{Name: name, Code: state.ExitCode(), status: state.String(), said: cmp.Or(LastLine(out.Stderr), LastLine(out.Stdout))}
	default:
		return out, fmt.Errorf("cannot start %s: %w", name, err)
	}
}

// ExistingDir returns the first of dirs that exists, or the root. A helper
// must still run when the task's directory has been deleted.
func ExistingDir(dirs ...string) string {
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	return "/"
}
