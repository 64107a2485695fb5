package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/inherit"
	"github.com/rouse/rouse/task"
)

// applyWait is longer than an apply may run.
const applyWait = 11 * time.Minute

// Candidate describes the worker that a caller could start.
type Candidate struct {
	Build   string           `json:"build"`
	Ceiling inherit.Settings `json:"ceiling"`
}

// candidateVariable tells a new worker the candidate of the caller that has started it.
const candidateVariable = "ROUSE_STARTED_WITH"

// candidate returns this caller's candidate as headers. A worker that finds it better
// than itself answers api.OtherBuild.
func (c Client) candidate() http.Header {
	if c.AnyBuild {
		return nil
	}
	ceiling, _ := json.Marshal(inherit.Current().Ceiling())
	return http.Header{api.BuildHeader: {c.Install.Build()}, api.CeilingHeader: {string(ceiling)}}
}

// CandidateIn returns the candidate in a request's headers. Its Build is empty if there is none.
func CandidateIn(header http.Header) Candidate {
	candidate := Candidate{Build: header.Get(api.BuildHeader)}
	_ = json.Unmarshal([]byte(header.Get(api.CeilingHeader)), &candidate.Ceiling)
	return candidate
}

// TakeStartingCandidate returns the candidate of the caller that started this worker, if
// one did, and keeps it from the worker's children.
func TakeStartingCandidate() (candidate Candidate) {
	_ = json.Unmarshal([]byte(os.Getenv(candidateVariable)), &candidate)
	_ = os.Unsetenv(candidateVariable)
	return candidate
}

// replaceWorker leaves the running worker in place while it has an apply under
// way, and a later call replaces it. To wait here would hold up every command
// for minutes, including any that the apply itself runs. It also leaves it while
// this install is in the middle of an upgrade.
func (c Client) replaceWorker(ctx context.Context) error {
	if c.inSandbox() || c.Applying(ctx) || !c.Install.IsWhole(ctx) {
		return nil
	}
	return c.withStartLock(ctx, func(ctx context.Context) error {
		// Another caller may have replaced it while this one waited for the lock.
		_, err := api.Status.Call(ctx, ifRunning{client: c, candidate: c.candidate()}, api.None{})
		if failure, ok := errors.AsType[*api.Error](err); ok && failure.Code == api.OtherBuild {
			if _, err := c.StopWorker(ctx); err != nil {
				return err
			}
		}
		return c.startWorker(ctx)
	})
}

// Applying reports whether the running worker has an apply due or under way.
func (c Client) Applying(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	delivering, _ := api.List.Call(ctx, c.IfRunning(), task.Filter{State: task.Delivering})
	return slices.ContainsFunc(delivering, task.Task.Applying)
}

// TakeOver stops the running worker, if there is one, and calls lock before any
// other caller can start the next.
func (c Client) TakeOver(ctx context.Context, lock func() error) error {
	return c.withStartLock(ctx, func(ctx context.Context) error {
		if _, err := c.StopWorker(ctx); err != nil {
			return err
		}
		return lock()
	})
}

// StopWorker stops the worker and returns what it last said of itself. It stops
// no job, and the worker first lets any apply end.
func (c Client) StopWorker(ctx context.Context) (api.StatusReply, error) {
	patience := startTimeout
	if c.Applying(ctx) {
		patience = applyWait
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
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
			return last, fmt.Errorf("%w: it did not stop in time", ErrUnavailable)
		}
		if last.PID != 0 || !c.workerHoldsLock() {
			return last, nil
		}
		time.Sleep(startPoll)
	}
}
