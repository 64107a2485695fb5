package main

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/task"
)

type document struct {
	Text    string `json:"text"`
	Version int    `json:"version"`
	// Identity tells the document from a later one with the same name.
	Identity task.ID `json:"-"`
}

// store stands for a database. Each method is one transaction.
type store struct {
	mu        sync.Mutex
	documents map[string]document
	// proposals hold results whole. A task's own result is masked and small.
	proposals map[task.ID]string
	applied   map[task.ID]bool
	notices   map[string]task.Notice
}

func newStore() *store {
	return &store{documents: map[string]document{}, proposals: map[task.ID]string{}, applied: map[task.ID]bool{}, notices: map[string]task.Notice{}}
}

func (s *store) get(name string) (document, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	doc, ok := s.documents[name]
	return doc, ok
}

func (s *store) put(name, text string) document {
	s.mu.Lock()
	defer s.mu.Unlock()
	doc, ok := s.documents[name]
	if !ok {
		doc.Identity = task.NewID()
	}
	doc.Text, doc.Version = text, doc.Version+1
	s.documents[name] = doc
	return doc
}

func (s *store) remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.documents, name)
}

func (s *store) propose(id task.ID, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.proposals[id] = text
}

func (s *store) hasApplied(id task.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.applied[id]
}

// compareAndSet writes a task's proposal only over the very version that was checked.
func (s *store) compareAndSet(name string, identity task.ID, version int, id task.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, proposed := s.proposals[id]
	if doc := s.documents[name]; !proposed || doc.Identity != identity || doc.Version != version {
		return false
	}
	s.documents[name] = document{Text: text, Version: version + 1, Identity: identity}
	s.applied[id] = true
	return true
}

// addNotice goes by the notice's ID, since one may come twice.
func (s *store) addNotice(notice task.Notice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notices[notice.ID] = notice
}

func (s *store) allNotices() []task.Notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.notices), func(a, b task.Notice) int { return strings.Compare(a.ID, b.ID) })
}
