package crash

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/task"
)

// delivery is a notice or a wake, as its receiver got it.
type delivery struct {
	task.Notice
	Session task.SessionID `json:"session"`
	Tasks   []task.Task    `json:"tasks"`
	at      time.Time
}

// service is a webhook on loopback that can fail, hang and recover.
type service struct {
	*httptest.Server
	answer string

	mu        sync.Mutex
	got       map[task.ID][]delivery
	traps     map[task.ID]*trap
	failing   bool
	refusals  int
	recovered chan struct{}
}

// trap holds a task's first delivery, before or after the service has taken it.
type trap struct {
	afterTaking      bool
	sprung, released chan struct{}
}

func newService(tb testing.TB, answer string) *service {
	tb.Helper()
	s := &service{answer: answer, got: map[task.ID][]delivery{}, traps: map[task.ID]*trap{}}
	s.Server = httptest.NewServer(s)
	tb.Cleanup(s.Close)
	return s
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var d delivery
	if body, err := io.ReadAll(r.Body); err != nil || json.Unmarshal(body, &d) != nil {
		return
	}
	if d.at = time.Now(); len(d.Tasks) > 0 {
		d.Task = d.Tasks[0]
	}
	s.mu.Lock()
	failing, recovered, trap := s.failing, s.recovered, s.traps[d.Task.ID]
	if failing {
		s.refusals++
	} else {
		delete(s.traps, d.Task.ID)
	}
	s.mu.Unlock()
	senderWaits := func(until <-chan struct{}) bool {
		select {
		case <-until:
		case <-r.Context().Done():
		}
		return r.Context().Err() == nil
	}
	switch {
	case failing:
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	case trap != nil && trap.afterTaking:
		s.take(d)
		close(trap.sprung)
		senderWaits(trap.released)
	case trap != nil:
		if close(trap.sprung); senderWaits(trap.released) {
			s.take(d)
		}
	case recovered == nil || senderWaits(recovered):
		s.take(d)
	}
	_, _ = io.WriteString(w, s.answer)
}

func (s *service) take(d delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.got[d.Task.ID] = append(s.got[d.Task.ID], d)
}

func (s *service) of(id task.ID) []delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.got[id])
}

func (s *service) trap(id task.ID, afterTaking bool) *trap {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.traps[id] = &trap{afterTaking: afterTaking, sprung: make(chan struct{}), released: make(chan struct{})}
	return s.traps[id]
}

func (s *service) fail(failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing = failing
}

func (s *service) refused() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusals
}

func (s *service) hang() (end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recovered = make(chan struct{})
	recovered := s.recovered
	return func() { close(recovered) }
}
