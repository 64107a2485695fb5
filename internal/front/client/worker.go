package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/inherit"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/machine/scope"
	"github.com/rouse/rouse/internal/plumbing/program"
)

const (
	startTimeout = 90 * time.Second
	startPoll    = 5 * time.Millisecond
	// maxStderrShown is how much of a dead worker's stderr an error shows.
	maxStderrShown = 2000
	// maxKilledStarts is how often one call starts a worker that is killed before it answers.
	maxKilledStarts = 10
)

// EnsureWorker returns once a worker has answered. Of many callers at once, one starts it.
func (c Client) EnsureWorker(ctx context.Context) error {
	return c.withStartLock(ctx, c.startWorker)
}

// StartInBackground starts a worker unless one runs, and does not wait for it.
func (c Client) StartInBackground() error {
	if c.workerHoldsLock() {
		return nil
	}
	_, err := c.spawnWorker()
	return err
}

func (c Client) withStartLock(ctx context.Context, do func(context.Context) error) error {
	if err := c.Home.Ensure(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	lock := flock.New(c.Home.Path(home.StartLock), flock.SetPermissions(home.FileMode))
	if _, err := lock.TryLockContext(ctx, startPoll); err != nil {
		return fmt.Errorf("%w: wait for another caller to start it: %w", ErrUnavailable, err)
	}
	defer func() { _ = lock.Unlock() }()
	return do(ctx)
}

func (c Client) startWorker(ctx context.Context) error {
	var exited <-chan error
	for kills := 0; ; {
		if _, err := api.Status.Call(ctx, c.IfRunning(), api.None{}); err == nil || errors.Is(err, ErrUnavailable) {
			return err
		}
		// A worker that holds the lock is starting or stopping; either way, wait.
		if exited == nil && !c.workerHoldsLock() {
			var err error
			if exited, err = c.spawnWorker(); err != nil {
				return fmt.Errorf("%w: %w", ErrUnavailable, err)
			}
		}
		select {
		case err := <-exited:
			if err == nil {
				// It came up, and somebody stopped it before the next look.
				return nil
			}
			if exited = nil; killed(err) {
				kills++
			} else if !c.workerHoldsLock() {
				return fmt.Errorf("%w: it could not start: %s", ErrUnavailable, c.startFailure(err))
			}
			if kills == maxKilledStarts {
				return fmt.Errorf("%w: the system kills it at every start. It may be short of memory. "+
					"macOS also does this to a binary that was overwritten in place: delete %s and install it again", ErrUnavailable, c.Install.Worker())
			}
		case <-ctx.Done():
			return fmt.Errorf("%w: it did not answer in %s. See %s", ErrUnavailable, startTimeout, c.Home.Path(home.WorkerLog))
		case <-time.After(startPoll):
		}
	}
}

// killed tells a worker that was ended from outside, and so may be started again, from one that gave up.
func killed(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

func (c Client) workerHoldsLock() bool {
	lock := flock.New(c.Home.Path(home.WorkerLock), flock.SetPermissions(home.FileMode))
	free, _ := lock.TryRLock()
	_ = lock.Unlock()
	return !free
}

// WorkerEnv is the environment of a worker or a supervisor that this caller starts.
func (c Client) WorkerEnv() (program.Env, error) {
	config, err := home.FindConfig(c.Env)
	return install.WorkerEnv(c.Env).With("ROUSE_HOME", string(c.Home)).With("ROUSE_CONFIG", config), err
}

func (c Client) spawnWorker() (<-chan error, error) {
	if c.inSandbox() {
		return nil, errSandboxed
	}
	env, err := c.WorkerEnv()
	if err != nil {
		return nil, err
	}
	stderr, err := os.OpenFile(c.Home.Path(home.WorkerErr), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, home.FileMode)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	keepDescriptorsToOurselves()
	cmd := exec.Command(c.Install.Starter(), BecomeWorkerArg, "--log-file", c.Home.Path(home.WorkerLog), "--on-demand")
	cmd.Env = env
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "/", stderr, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}

// BecomeWorkerArg is the argument with which starter calls BecomeWorker.
const BecomeWorkerArg = "become-worker"

// BecomeWorker is the first half of a worker's start. It leaves the settings and
// the systemd scope of whoever asked, which is only possible from inside the new
// process, and then runs the worker in its place. It returns only with an error.
func BecomeWorker(args []string) error {
	binaries, err := install.Find()
	if err != nil {
		return err
	}
	candidate, _ := json.Marshal(Candidate{Build: binaries.Build(), Ceiling: inherit.Current().Ceiling()})
	// Without a scope of its own the worker still works.
	_ = scope.Enter("worker")
	inherit.Current().Ordinary().Assume()
	syscall.Umask(home.DefaultUmask)
	err = syscall.Exec(binaries.Worker(), append([]string{binaries.Worker()}, args...), append(os.Environ(), candidateVariable+"="+string(candidate)))
	return fmt.Errorf("%s: %w. Keep starter and worker in one directory", binaries.Worker(), err)
}

// keepDescriptorsToOurselves covers what the caller's shell left open. A worker
// that inherited an agent's pipe would keep that agent waiting for its end.
func keepDescriptorsToOurselves() {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer dir.Close()
	// On macOS, ReadDir examines each entry, and stops at the first that it cannot.
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

func (c Client) startFailure(exit error) string {
	said, _ := os.ReadFile(c.Home.Path(home.WorkerErr))
	if words := strings.TrimSpace(string(said[:min(len(said), maxStderrShown)])); words != "" {
		return strings.TrimPrefix(words, "worker: ")
	}
	return fmt.Sprintf("%v. See %s", exit, c.Home.Path(home.WorkerLog))
}
