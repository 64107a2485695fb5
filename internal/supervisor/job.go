package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

// signalBase is what shells add to a signal's number to make an exit code.
const signalBase = 128

type job struct {
	startedAt time.Time
	timeout   task.Duration
	// output is nil for an adopted job.
	output *output
	// exited gets nil if the status is not known.
	exited chan *syscall.WaitStatus
	tree   func(all []process) []process
}

// start launches the job as its caller would have, but with no stdin and no terminal.
func start(dir home.TaskDir) (*job, error) {
	request, err := dir.Request()
	if err != nil {
		return nil, fmt.Errorf("its request cannot be read: %w", err)
	}
	if request.Spec.Adopted != nil {
		return adopt(request.Spec, dir.Home()), nil
	}
	caller, err := dir.Caller()
	if err != nil {
		return nil, fmt.Errorf("its environment cannot be read: %w", err)
	}
	spec, env := request.Spec, jobEnv(dir, caller.Env).With("ROUSE_TASK", string(request.Spec.ID))
	if _, err := os.Stat(spec.Dir); err != nil {
		return nil, fmt.Errorf("its directory %s cannot be entered: %w", spec.Dir, errors.Unwrap(err))
	}
	out, pipe, err := capture(dir, request.LogCap)
	if err != nil {
		return nil, fmt.Errorf("its log cannot be created: %w", err)
	}
	defer pipe.Close()
	argv := spec.Argv
	if spec.Shell {
		argv = env.Pipefail(strings.Join(argv, " "))
	}
	adoptOrphans()
	j := &job{startedAt: time.Now(), timeout: spec.Timeout, output: out, exited: make(chan *syscall.WaitStatus, 1)}
	pid, err := spawn(argv, spec.Dir, env, caller.Umask, pipe)
	if err != nil {
		return nil, explain(argv[0], spec.Dir, err)
	}
	j.tree = func(all []process) []process { return treeOf(all, os.Getpid(), pid, dir.Home()) }
	// Without this record, only a job that loses its supervisor goes unstopped.
	_ = home.Write(dir, home.JobFile, identify(pid))
	go j.reap(pid)
	return j, nil
}

// jobEnv adds the one thing that the caller's environment needs for a pipe:
// Python would hold back its output, and lose it if the job is stopped.
func jobEnv(dir home.TaskDir, env program.Env) program.Env {
	if !env.Has("PYTHONUNBUFFERED") {
		env = env.With("PYTHONUNBUFFERED", "1")
	}
	return dir.TaskEnv(env)
}

func spawn(argv []string, dir string, env program.Env, umask int, output *os.File) (int, error) {
	path, err := env.LookPath(argv[0], dir)
	if err != nil {
		return 0, err
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	defer syscall.Umask(syscall.Umask(umask))
	attr := &syscall.ProcAttr{Dir: dir, Env: env, Files: []uintptr{null.Fd(), output.Fd(), output.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true}}
	pid, err := syscall.ForkExec(path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		// A script with no #! line, which the caller's shell would have run.
		return syscall.ForkExec("/bin/sh", append([]string{"sh", path}, argv[1:]...), attr)
	}
	return pid, err
}

func explain(name, dir string, err error) error {
	_, notHere := os.Stat(filepath.Join(dir, name))
	switch {
	case errors.Is(err, exec.ErrNotFound) && notHere == nil:
		return fmt.Errorf("%s: command not found on the caller's PATH; for the file in its directory, give ./%[1]s", name)
	case errors.Is(err, exec.ErrNotFound) && strings.ContainsAny(name, " |&;="):
		return fmt.Errorf("%s: command not found; to run a shell line, add --shell", name)
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s: command not found on the caller's PATH", name)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w (the file, or the interpreter on its #! line)", name, err)
	default:
		return fmt.Errorf("%s: %w", name, err)
	}
}

// reap collects every child, since orphans of the job become ours.
func (j *job) reap(main int) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == main {
			j.exited <- &status
		}
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// await returns when the job has ended, by itself or at our hand.
func (j *job) await(cancelled <-chan struct{}, stop <-chan os.Signal) task.Outcome {
	var deadline <-chan time.Time
	if j.timeout > 0 {
		deadline = time.After(j.timeout.Std())
	}
	select {
	case status := <-j.exited:
		return j.outcome(status)
	case <-cancelled:
		return j.end(task.Cancelled, "")
	case <-deadline:
		return j.end(task.TimedOut, "It was stopped at its time-out of "+j.timeout.String()+".")
	case received := <-stop:
		outcome := j.end(task.Killed, "Its supervisor was told to stop, as in a shutdown.")
		outcome.Signal = unix.SignalName(received.(syscall.Signal))
		return outcome
	}
}

// end stops the whole tree. The kind says why, whatever code the job exits with.
func (j *job) end(kind task.OutcomeKind, detail string) task.Outcome {
	survivors := endTree(j.tree)
	var outcome task.Outcome
	select {
	case status := <-j.exited:
		outcome = j.outcome(status)
	case <-time.After(killGrace):
		outcome = j.outcome(nil)
	}
	outcome.Kind, outcome.Detail = kind, strings.TrimSpace(detail+" "+describeSurvivors(survivors))
	return outcome
}

func (j *job) outcome(status *syscall.WaitStatus) task.Outcome {
	outcome := task.Outcome{StartedAt: j.startedAt.UTC(), EndedAt: time.Now().UTC()}
	switch {
	case status == nil:
		outcome.Kind, outcome.Detail = task.Ended, "Its exit code is not known, since Rouse did not start it."
	case status.Signaled():
		outcome.Kind, outcome.Signal = task.Killed, unix.SignalName(status.Signal())
		outcome.ExitCode = new(signalBase + int(status.Signal()))
	case status.ExitStatus() == 0:
		outcome.Kind, outcome.ExitCode = task.Succeeded, new(0)
	default:
		outcome.Kind, outcome.ExitCode = task.Failed, new(status.ExitStatus())
	}
	return outcome
}
