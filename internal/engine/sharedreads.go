package engine

import (
	"context"
	"sync"
)

type sharedReadsKey struct{}

// WithSharedReads lets the facets of one reading, or the tasks of one list, share what is
// read for them. The tasks of an inbox mostly ask about the same session.
func WithSharedReads(ctx context.Context) context.Context {
	if ctx.Value(sharedReadsKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, sharedReadsKey{}, new(sync.Map))
}

// sharedRead names one read by what it returns and its arguments.
type sharedRead[T any] struct{ of, name string }

// ReadShared calls read once for each subject, in a context from WithSharedReads. A failure is not remembered.
func ReadShared[T any](ctx context.Context, of, name string, read func() (T, error)) (T, error) {
	reads, shared := ctx.Value(sharedReadsKey{}).(*sync.Map)
	if !shared {
		return read()
	}
	once, _ := reads.LoadOrStore(sharedRead[T]{of, name}, new(sync.OnceValues(read)))
	value, err := (*once.(*func() (T, error)))()
	if err != nil {
		reads.CompareAndDelete(sharedRead[T]{of, name}, once)
	}
	return value, err
}
