package engine

import (
	"cmp"
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/internal/plumbing/wait"
)

const (
	// quickBeat is how soon a step that beats often hears of a cancel, unless many run at once.
	quickBeat = 2 * time.Second
	// defaultHeartbeatRate is a tenth of what Temporal Cloud allows a namespace by default.
	defaultHeartbeatRate = 50
)

// Heartbeat keeps an activity alive until the returned function is called. The
// first beat comes late, so a quick step costs the server no extra write.
func Heartbeat(ctx context.Context) (stop func()) {
	timeout := activity.GetInfo(ctx).HeartbeatTimeout
	if timeout == 0 {
		return func() {}
	}
	beating, stop := context.WithCancel(ctx)
	go func() {
		ticker := time.NewTicker(timeout / 4)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				// A beat that the step's end cut short would be logged as an error at both ends.
				activity.RecordHeartbeat(context.WithoutCancel(ctx))
			case <-beating.Done():
				return
			}
		}
	}()
	return stop
}

// BeatOften sends heartbeats past the SDK, which holds each back for four fifths
// of the time-out. A short stall would then lose a job that is never repeated,
// and a cancel would come late.
func (h Host) BeatOften(ctx context.Context, unwanted context.CancelCauseFunc) {
	h.beating.Add(1)
	defer h.beating.Add(-1)
	for timeout := activity.GetInfo(ctx).HeartbeatTimeout; timeout > 0 && wait.Sleep(ctx, h.beatPause(timeout)); {
		if err := h.BeatNow(ctx); IsUnwanted(err) {
			unwanted(err)
		}
	}
}

// beatPause shares the host's rate between the steps that beat. Whatever the rate, a step must survive the loss of one beat.
func (h Host) beatPause(timeout time.Duration) time.Duration {
	share := time.Duration(h.beating.Load()) * time.Second / time.Duration(cmp.Or(max(h.HeartbeatRate, 0), defaultHeartbeatRate))
	return min(max(share, min(quickBeat, timeout/5)), timeout/3)
}

// BeatNow sends one heartbeat, and returns the server's answer.
func (h Host) BeatNow(ctx context.Context) error {
	return cmp.Or[client.Client](h.Temporal, activity.GetClient(ctx)).RecordActivityHeartbeat(ctx, activity.GetInfo(ctx).TaskToken)
}

// IsUnwanted reports whether a heartbeat's answer says that the step was cancelled, or given up on.
func IsUnwanted(err error) bool { return IsNotFound(err) || temporal.IsCanceledError(err) }
