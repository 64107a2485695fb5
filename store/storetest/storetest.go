// Package storetest checks a store against the contract of package store.
package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// Open makes an empty database for one test. It returns two stores on it, which stand for two processes.
type Open func(t *testing.T) (one, other store.Store)

// Run runs the whole suite.
func Run(t *testing.T, open Open) {
	t.Helper()
	for name, test := range map[string]func(*testing.T, store.Store, store.Store){
		"an old record never replaces a new one": oldRecords,
		"one of two writers wins":                racingWriters,
		"lists and counts agree with a model":    listsAgreeWithAModel,
		"odd text stays text":                    oddText,
		"a key's order":                          keyOrder,
		"marks":                                  marks,
		"a watcher hears of another's change":    watching,
		"sessions":                               sessions,
		"an apply is claimed once":               claims,
		"a lock has one holder":                  locks,
		"wakes and their budget":                 wakes,
		"exact results":                          results,
		"values":                                 values,
		"owners are kept apart":                  owners,
		"a job's state has one writer":           jobs,
		"owners take turns at the slots":         slots,
		"an owner's watcher hears":               ownersChanges,
		"what is an owner's is deleted":          forgetting,
		"retention":                              retention,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			one, other := open(t)
			test(t, one, other)
		})
	}
}

func newTask(id task.ID) task.Task {
	return task.Task{Spec: task.Spec{ID: id, Session: "s"}, State: task.Queued, CreatedAt: time.Now().UTC()}
}

// put stores the next revision of a task.
func put(t *testing.T, s store.Store, record *task.Task) {
	t.Helper()
	record.Revision++
	stored, err := s.Put(t.Context(), *record, record.Revision-1)
	require.NoError(t, err)
	require.True(t, stored)
}

// must unwraps an answer: must(s.Get(ctx, id))(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}
