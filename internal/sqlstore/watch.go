package sqlstore

import (
	"sync"
	"time"

	"github.com/rouse/rouse/task"
)

// lookAgain is how soon a watcher learns of a change that another process made, and that was not announced.
const lookAgain = time.Second

type watchers struct {
	mu     sync.Mutex
	byTask map[task.ID]map[chan struct{}]bool
}

// Watch implements store.Records.
func (s *Store) Watch(id task.ID) (<-chan struct{}, func()) {
	w, changed := &s.watchers, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byTask == nil {
		w.byTask = map[task.ID]map[chan struct{}]bool{}
	}
	if w.byTask[id] == nil {
		w.byTask[id] = map[chan struct{}]bool{}
	}
	w.byTask[id][changed] = true
	var timer *time.Timer
	timer = time.AfterFunc(lookAgain, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.byTask[id][changed] {
			signal(changed)
			timer.Reset(lookAgain)
		}
	})
	return changed, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		timer.Stop()
		if delete(w.byTask[id], changed); len(w.byTask[id]) == 0 {
			delete(w.byTask, id)
		}
	}
}

func (s *Store) tell(id task.ID) {
	Changed(s, id)
	if s.db.Announce != nil {
		s.db.Announce(id)
	}
}

// Changed wakes those who watch a task through this store.
func Changed(s *Store, id task.ID) {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	for changed := range w.byTask[id] {
		signal(changed)
	}
}

func signal(changed chan struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}
