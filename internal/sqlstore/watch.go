package sqlstore

import (
	"math"
	"sync"
	"time"

	"github.com/rouse/rouse/task"
)

// lookAgain is how soon a task's watcher learns of a change that another process made, and that was not announced.
const lookAgain = time.Second

// Topic is what can be watched: a task by its ID, an owner, or the slots. It is one word of up to 64 bytes.
type Topic string

// No task's ID starts with a sign.
const slotsTopic Topic = "#slots"

// ownerTopics is empty for a task that has no owner.
func ownerTopics(owner task.Owner) []Topic {
	if owner == "" {
		return nil
	}
	return []Topic{ownerTopic(owner)}
}

func ownerTopic(owner task.Owner) Topic { return Topic("@" + owner.Digest()) }

func topicsOf(t task.Task) []Topic { return append(ownerTopics(t.Owner), Topic(t.ID)) }

type watchers struct {
	mu      sync.Mutex
	byTopic map[Topic]map[chan struct{}]bool
}

// Watch implements store.Records.
func (s *Store) Watch(id task.ID) (<-chan struct{}, func()) { return s.watch(Topic(id), lookAgain) }

// WatchOwner implements store.Records.
func (s *Store) WatchOwner(owner task.Owner) (<-chan struct{}, func()) {
	return s.watch(ownerTopic(owner), math.MaxInt64)
}

// WatchSlots implements store.Jobs.
func (s *Store) WatchSlots() (<-chan struct{}, func()) { return s.watch(slotsTopic, math.MaxInt64) }

// watch also gives the channel a value each time that a period has passed.
func (s *Store) watch(topic Topic, period time.Duration) (<-chan struct{}, func()) {
	w, changed := &s.watchers, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byTopic == nil {
		w.byTopic = map[Topic]map[chan struct{}]bool{}
	}
	if w.byTopic[topic] == nil {
		w.byTopic[topic] = map[chan struct{}]bool{}
	}
	w.byTopic[topic][changed] = true
	var timer *time.Timer
	timer = time.AfterFunc(period, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.byTopic[topic][changed] {
			signal(changed)
			timer.Reset(period)
		}
	})
	return changed, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		timer.Stop()
		if delete(w.byTopic[topic], changed); len(w.byTopic[topic]) == 0 {
			delete(w.byTopic, topic)
		}
	}
}

func (s *Store) tell(topics ...Topic) {
	for _, topic := range topics {
		Changed(s, topic)
		if s.db.Announce != nil {
			s.db.Announce(topic)
		}
	}
}

// Changed wakes those who watch a topic through this store.
func Changed(s *Store, topic Topic) {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	for changed := range w.byTopic[topic] {
		signal(changed)
	}
}

// AnyChanged wakes all who watch through this store, after a time in which it could not hear of changes.
func AnyChanged(s *Store) {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, watching := range w.byTopic {
		for changed := range watching {
			signal(changed)
		}
	}
}

func signal(changed chan struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}
