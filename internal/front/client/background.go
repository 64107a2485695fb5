package client

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
)

const (
	firstRetry = time.Second
	maxRetry   = 30 * time.Second
)

// Guard is the process that outlives a worker's crash. Once the worker's end of
// the pipe closes, it starts another if tasks were open. A supervisor does the
// same when its job ends; the guard covers the time before and after a job.
func (c Client) Guard(pipe io.Reader) {
	c.startedByWorker = true
	stillThere := c.Home.Pin()
	// This keeps a worker that crashes at every start from spinning.
	soonest := time.Now().Add(firstRetry / 2)
	var last byte
	for word := make([]byte, 1); ; last = word[0] {
		if _, err := io.ReadFull(pipe, word); err != nil {
			break
		}
	}
	if last == api.GuardNeeded {
		time.Sleep(time.Until(soonest))
		c.persist(stillThere, c.EnsureWorker)
	}
}

// TellEnded tells the worker that a job has ended. It starts one if none runs,
// unless the last one had taken the outcome before it went.
func (c Client) TellEnded(dir home.TaskDir, taken func() bool) {
	c.AnyBuild, c.startedByWorker = true, true
	request := api.TaskRequest{ID: string(dir.ID())}
	// A home that was made anew under the same path does not have the task.
	stillThere := func() bool { return c.Home.Exists() && dir.Has(home.LaunchClaim) }
	c.persist(stillThere, func(ctx context.Context) error {
		if _, err := api.Ended.Call(ctx, c.IfRunning(), request); err == nil || taken() {
			return nil
		}
		_, err := api.Ended.Call(ctx, c, request)
		if failure, ok := errors.AsType[*api.Error](err); ok && failure.Code != api.Stopping && !errors.Is(err, ErrUnavailable) {
			// The worker is up, and its recovery takes it from here.
			return nil
		}
		return err
	})
}

// persist tries until it works, for as long as the home and the binaries exist.
// Nobody is watching, so giving up would lose a notice.
func (c Client) persist(stillThere func() bool, try func(context.Context) error) {
	for pause := firstRetry; stillThere(); pause = min(2*pause, maxRetry) {
		if try(context.Background()) == nil || c.Install.Build() == "" {
			return
		}
		time.Sleep(pause)
	}
}
