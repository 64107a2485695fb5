package sqlstore

import (
	"sync"
	"time"

	"github.com/rouse/rouse/task"
)

// lookAgain is how soon a watcher learns of a change that another process made.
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

func (w *watchers) tell(id task.ID) {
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
