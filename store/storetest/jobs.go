package storetest

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func jobs(t *testing.T, s, other store.Store) {
	ctx, record := t.Context(), newTask("job")
	require.False(t, must(s.PutJob(ctx, record, store.Job{}, nil))(t), "there is no such task yet")
	put(t, s, &record)
	require.Nil(t, must(other.Get(ctx, record.ID))(t).Progress)

	job := store.Job{AttemptID: "first", Progress: task.Progress{Attempt: 1, Value: json.RawMessage(`{"done":9007199254740993}`)}}
	require.True(t, must(s.PutJob(ctx, record, job, nil))(t))
	require.False(t, must(other.PutJob(ctx, record, store.Job{AttemptID: "rival"}, []byte("stale")))(t))
	_, err := s.Result(ctx, record.ID)
	require.ErrorIs(t, err, task.ErrNotFound, "a result goes with its state, or not at all")
	job.Revision = 1
	require.Equal(t, job, must(other.Job(ctx, record))(t))
	require.Equal(t, &job.Progress, must(other.Get(ctx, record.ID))(t).Progress)

	require.True(t, must(other.PutJob(ctx, record, job, []byte("null")))(t))
	require.Equal(t, []byte("null"), must(s.Result(ctx, record.ID))(t))
	earlier := record
	earlier.CreatedAt = record.CreatedAt.Add(-time.Hour)
	require.Zero(t, must(s.Job(ctx, earlier))(t), "an earlier task with this ID")
}

func slots(t *testing.T, s, other store.Store) {
	ctx, records := t.Context(), map[task.ID]*task.Task{}
	ask := func(ids ...task.ID) {
		for _, id := range ids {
			record := newTask(id)
			record.Owner, record.NeedsSlot = task.Owner(id[:1]), true
			put(t, s, &record)
			records[id] = &record
			require.False(t, must(s.AskForSlot(ctx, record))(t))
		}
	}
	grant := func(inAll, perOwner int) []task.ID {
		return must(other.GrantSlots(ctx, inAll, perOwner, time.Time{}))(t)
	}
	end := func(id task.ID) {
		records[id].State, records[id].Outcome = task.Delivering, &task.Outcome{Kind: task.Succeeded}
		put(t, s, records[id])
	}

	ask("a1", "a2", "a3", "a4", "a5", "a6")
	require.Equal(t, []task.ID{"a1"}, grant(1, 0))
	require.Empty(t, grant(1, 0))
	require.True(t, must(s.AskForSlot(ctx, *records["a1"]))(t), "to ask again changes nothing")
	require.Equal(t, []task.ID{"a1"}, must(s.GrantSlots(ctx, 1, 0, time.Now().Add(time.Hour)))(t), "it has not started")

	ask("b1", "b2")
	freed, stop := s.WatchSlots()
	defer stop()
	order := []task.ID{"a1"}
	for range 4 {
		end(order[len(order)-1])
		<-freed
		order = append(order, grant(1, 0)...)
	}
	require.Equal(t, []task.ID{"a1", "b1", "a2", "b2", "a3"}, order)

	ask("c1")
	require.ElementsMatch(t, []task.ID{"a4", "c1"}, grant(0, 2))
	end("a5")
	require.Equal(t, []task.ID{"a6"}, grant(0, 0), "a job that ended in line takes no slot")
}

func ownersChanges(t *testing.T, s, _ store.Store) {
	ctx, record := t.Context(), newTask("mine")
	record.Owner, record.State, record.Notices = "ann", task.Done, []task.Issued{{ID: "n"}}
	changed, stop := s.WatchOwner("ann")
	defer stop()
	for _, change := range []func(){
		func() { put(t, s, &record) },
		func() { must(s.PutJob(ctx, record, store.Job{}, nil))(t) },
		func() { require.NoError(t, s.MarkRead(ctx, record)) },
		func() { require.NoError(t, s.MarkAllRead(ctx, "ann")) },
		func() { require.NoError(t, s.Delete(ctx, record.ID)) },
	} {
		change()
		require.Len(t, changed, 1)
		<-changed
	}
}

func forgetting(t *testing.T, s, other store.Store) {
	ctx, later := t.Context(), time.Now().Add(time.Hour)
	records := map[task.Owner]task.Task{}
	for _, owner := range []task.Owner{"ann", "anne", ""} {
		record := newTask(task.ID("of-" + owner))
		record.Owner, record.State, record.Notices, record.Delivery.Apply = owner, task.Done, []task.Issued{{ID: "n"}}, "write"
		put(t, s, &record)
		require.NoError(t, s.EndApply(ctx, record, store.Claim{State: task.ApplyApplied}))
		require.NoError(t, s.PutWakes(ctx, store.Wake{Session: "s", Task: record.ID, Notice: "n", At: time.Now()}))
		records[owner] = record
	}
	require.Equal(t, []task.ID{"of-ann", "of-anne"}, must(other.Overdue(ctx, later, 10))(t))
	require.Empty(t, must(other.Overdue(ctx, time.Now().Add(-time.Hour), 10))(t))

	for _, session := range []task.SessionID{"s", "anns"} {
		require.NoError(t, s.ChangeSession(ctx, session, store.SessionChange{Set: map[string]string{"doc": "letter"}}))
	}
	require.NoError(t, s.DeleteOwned(ctx, "ann", []task.SessionID{"s", "anns"}))
	require.Empty(t, must(other.Keys(ctx, "anns"))(t))
	require.NotEmpty(t, must(other.Keys(ctx, "s"))(t), "others' tasks have that session")
	for owner, record := range records {
		require.Equal(t, owner == "ann", must(other.Target(ctx, record.Targets()[0]))(t).Writer == "", owner)
		require.Equal(t, owner == "ann", must(other.Wake(ctx, record.ID, "n"))(t).Task == "", owner)
	}
}
