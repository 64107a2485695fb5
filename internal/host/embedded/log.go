package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"go.temporal.io/server/common/log/tag"
	"golang.org/x/time/rate"
)

// serverLog passes the server's warnings and errors to slog.
type serverLog struct {
	to *slog.Logger
	// Once stopping is closed, every call in flight fails and says so.
	stopping <-chan struct{}
	// On a full disk the server complains thousands of times a second.
	budget *rate.Limiter
}

const logBurst = 100

func newServerLog(to *slog.Logger, stopping <-chan struct{}) serverLog {
	return serverLog{to: to, stopping: stopping, budget: rate.NewLimiter(rate.Every(time.Second), logBurst)}
}

// expected starts the warnings that normal use gives.
var expected = []string{
	"HTTP API port has not been set",                // every boot
	"GetHistory page size is larger than threshold", // every workflow page in the Web UI
}

func (serverLog) Debug(string, ...tag.Tag)             {}
func (serverLog) Info(string, ...tag.Tag)              {}
func (l serverLog) Warn(msg string, tags ...tag.Tag)   { l.log(slog.LevelWarn, msg, tags) }
func (l serverLog) Error(msg string, tags ...tag.Tag)  { l.log(slog.LevelError, msg, tags) }
func (l serverLog) DPanic(msg string, tags ...tag.Tag) { l.log(slog.LevelError, msg, tags) }
func (l serverLog) Panic(msg string, tags ...tag.Tag)  { l.Fatal(msg, tags...) }

// Fatal must not return. A panic, unlike an exit, lets the boot recover from a busy port.
func (serverLog) Fatal(msg string, tags ...tag.Tag) {
	for _, t := range tags {
		if zap, ok := t.(tag.ZapTag); ok {
			if cause, ok := zap.Field().Interface.(error); ok {
				panic(fatalError{fmt.Errorf("%s: %w", msg, cause)})
			}
		}
	}
	panic(fatalError{fmt.Errorf("%s %v", msg, attrs(tags))})
}

func (l serverLog) log(level slog.Level, msg string, tags []tag.Tag) {
	select {
	case <-l.stopping:
		return
	default:
	}
	for _, prefix := range expected {
		if strings.HasPrefix(msg, prefix) {
			return
		}
	}
	if l.budget.Allow() {
		l.to.LogAttrs(context.Background(), level, msg, attrs(tags)...)
	}
}

func attrs(tags []tag.Tag) []slog.Attr {
	out := make([]slog.Attr, len(tags))
	for i, t := range tags {
		out[i] = slog.Any(t.Key(), t.Value())
	}
	return out
}

// fatalError is the value that Fatal panics with.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }
