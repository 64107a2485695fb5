// Package keyed has a lock and a count for each key of a map.
package keyed

import (
	"context"
	"sync"
)

// Mutex is one lock for each key. Its zero value is ready to use.
type Mutex[K comparable] struct {
	mu   sync.Mutex
	held map[K]chan struct{}
}

// Lock waits for the lock of one key.
func (m *Mutex[K]) Lock(ctx context.Context, key K) (unlock func(), err error) {
	for {
		m.mu.Lock()
		released, taken := m.held[key]
		if !taken {
			if m.held == nil {
				m.held = map[K]chan struct{}{}
			}
			released = make(chan struct{})
			m.held[key] = released
		}
		m.mu.Unlock()
		if !taken {
			return func() {
				m.mu.Lock()
				defer m.mu.Unlock()
				delete(m.held, key)
				close(released)
			}, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Tally counts holders of each key. Its zero value is ready to use.
type Tally[K comparable] struct {
	mu     sync.Mutex
	counts map[K]int
}

// Hold counts one more holder, until release is called.
func (t *Tally[K]) Hold(key K) (release func()) {
	t.add(key, 1)
	return sync.OnceFunc(func() { t.add(key, -1) })
}

func (t *Tally[K]) add(key K, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[K]int{}
	}
	if t.counts[key] += n; t.counts[key] == 0 {
		delete(t.counts, key)
	}
}

// Held reports whether the key has a holder.
func (t *Tally[K]) Held(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[key] > 0
}
