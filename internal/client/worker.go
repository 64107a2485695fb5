package client

import (
	"context"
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
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/install"
)

const (
	startTimeout = 90 * time.Second
	startPoll    = 5 * time.Millisecond
	// maxLastWords is how much of a dead worker's stderr an error shows.
	maxLastWords = 2000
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

func (c Client) replaceWorker(ctx context.Context, build string) error {
	return c.withStartLock(ctx, func(ctx context.Context) error {
		// Another caller may have replaced it while this one waited for the lock.
		_, err := api.Status.Call(ctx, ifRunning{client: c, build: build}, api.None{})
		if failure, ok := errors.AsType[*api.Error](err); ok && failure.Code == api.OtherBuild {
			if _, err := c.StopWorker(ctx); err != nil {
				return err
			}
		}
		return c.startWorker(ctx)
	})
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
	for {
		if _, err := api.Status.Call(ctx, c.IfRunning(), api.None{}); err == nil || errors.Is(err, ErrUnavailable) {
			return err
		}
		// A worker that holds the lock is starting or stopping; either way, wait.
		if exited == nil && !c.workerHoldsLock() {
			var err error
			if exited, err = c.spawnWorker(); err != nil {
				return fmt.Errorf("%w: %w. Keep starter and worker in one directory", ErrUnavailable, err)
			}
		}
		select {
		case err := <-exited:
			if err == nil {
				// It came up, and somebody stopped it before the next look.
				return nil
			}
			if exited = nil; !c.workerHoldsLock() && !killed(err) {
				return fmt.Errorf("%w: it could not start: %s", ErrUnavailable, c.lastWords(err))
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

func (c Client) spawnWorker() (<-chan error, error) {
	config, err := home.FindConfig(c.Env)
	if err != nil {
		return nil, err
	}
	stderr, err := os.OpenFile(c.Home.Path(home.WorkerErr), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, home.FileMode)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	keepDescriptorsToOurselves()
	cmd := exec.Command(c.Install.Worker(), "--log-file", c.Home.Path(home.WorkerLog))
	cmd.Env = install.WorkerEnv(c.Env).With("ROUSE_HOME", string(c.Home)).With("ROUSE_CONFIG", config)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "/", stderr, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}

// keepDescriptorsToOurselves covers what the caller's shell left open. A worker
// that inherited an agent's pipe would keep that agent waiting for its end.
func keepDescriptorsToOurselves() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

func (c Client) lastWords(exit error) string {
	said, _ := os.ReadFile(c.Home.Path(home.WorkerErr))
	if words := strings.TrimSpace(string(said[:min(len(said), maxLastWords)])); words != "" {
		return strings.TrimPrefix(words, "worker: ")
	}
	return fmt.Sprintf("%v. See %s", exit, c.Home.Path(home.WorkerLog))
}

// StopWorker stops the worker and returns what it last said of itself. It stops no job.
func (c Client) StopWorker(ctx context.Context) (api.StatusReply, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var last api.StatusReply
	for {
		now, err := api.Stop.Call(ctx, c.IfRunning(), api.None{})
		switch {
		case errors.Is(err, ErrUnavailable):
			return last, err
		case err == nil:
			last = now
		case errors.Is(err, ErrNotRunning) && !c.Home.Exists():
			return last, nil
		}
		// With no worker known, one that is still starting is waited for and then stopped.
		for c.workerHoldsLock() && last.PID != 0 && syscall.Kill(last.PID, 0) == nil && ctx.Err() == nil {
			time.Sleep(startPoll)
		}
		if ctx.Err() != nil {
			return last, fmt.Errorf("%w: it did not stop in %s", ErrUnavailable, startTimeout)
		}
		if last.PID != 0 || !c.workerHoldsLock() {
			return last, nil
		}
		time.Sleep(startPoll)
	}
}
