package daemon

import (
	"context"
	"sync"
)

// keyedMutex is one lock for each key. Its zero value is ready to use.
type keyedMutex[K comparable] struct {
	mu   sync.Mutex
	held map[K]chan struct{}
}

func (m *keyedMutex[K]) lock(ctx context.Context, key K) (unlock func(), err error) {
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

// tally counts holders of each key. Its zero value is ready to use.
type tally[K comparable] struct {
	mu     sync.Mutex
	counts map[K]int
}

func (t *tally[K]) hold(key K) (release func()) {
	t.add(key, 1)
	return sync.OnceFunc(func() { t.add(key, -1) })
}

func (t *tally[K]) add(key K, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[K]int{}
	}
	if t.counts[key] += n; t.counts[key] == 0 {
		delete(t.counts, key)
	}
}

func (t *tally[K]) held(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[key] > 0
}
