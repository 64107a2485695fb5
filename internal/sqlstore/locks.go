package sqlstore

import (
	"context"
	"fmt"

	"github.com/rouse/rouse/internal/plumbing/keyed"
)

// namedLocks queues the goroutines of this process, so that only one of them waits on the database.
type namedLocks = keyed.Mutex[string]

// Lock implements store.Claims.
func (s *Store) Lock(ctx context.Context, name string) (func(), error) {
	leave, err := s.locks.Lock(ctx, name)
	if err != nil {
		return nil, err
	}
	unlock, err := s.db.Lock(ctx, name)
	if err != nil {
		leave()
		return nil, fmt.Errorf("take a lock in the store: %w", err)
	}
	return func() {
		unlock()
		leave()
	}, nil
}
