package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
)

// maxBeatPause is how soon a step that beats often hears of a cancel.
const maxBeatPause = 2 * time.Second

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
	for beats := time.Tick(min(activity.GetInfo(ctx).HeartbeatTimeout/5, maxBeatPause)); ; {
		select {
		case <-ctx.Done():
			return
		case <-beats:
		}
		if err := h.BeatNow(ctx); IsUnwanted(err) {
			unwanted(err)
		}
	}
}

// BeatNow sends one heartbeat, and returns the server's answer.
func (h Host) BeatNow(ctx context.Context) error {
	return cmp.Or[client.Client](h.Temporal, activity.GetClient(ctx)).RecordActivityHeartbeat(ctx, activity.GetInfo(ctx).TaskToken)
}

// IsUnwanted reports whether a heartbeat's answer says that the step was cancelled, or given up on.
func IsUnwanted(err error) bool { return IsNotFound(err) || temporal.IsCanceledError(err) }

// IsNotFound reports whether Temporal has no such workflow or activity.
func IsNotFound(err error) bool {
	_, notFound := errors.AsType[*serviceerror.NotFound](err)
	return notFound
}
