package storetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func owners(t *testing.T, s, other store.Store) {
	ctx := t.Context()
	var all []task.Task
	for i := range 10 {
		record := newTask(task.ID(fmt.Sprint("t", i)))
		record.Owner, record.Contract.Key, record.Notices = []task.Owner{"ann", "bob"}[i%2], "same", []task.Issued{{ID: "n"}}
		put(t, s, &record)
		all = append(all, record)
	}
	require.EqualValues(t, "t2", must(other.Successor(ctx, all[0]))(t))
	require.Empty(t, must(other.Successor(ctx, all[8]))(t))
	require.Equal(t, []task.ID{"t1", "t3"}, must(other.Predecessors(ctx, all[5]))(t))

	var paged []task.ID
	inbox := task.Filter{Owner: "ann", Inbox: true, Limit: 2}
	for range 4 {
		for _, record := range must(other.List(ctx, inbox))(t) {
			paged, inbox.Before = append(paged, record.ID), record.ID
			// Reading a page takes it out of the inbox, and must not shift the next.
			require.NoError(t, s.MarkRead(ctx, record))
		}
	}
	require.Equal(t, []task.ID{"t8", "t6", "t4", "t2", "t0"}, paged)

	require.Empty(t, must(other.List(ctx, task.Filter{Owner: "ann", Before: "t9"}))(t), "another owner's task is as an unknown one")

	for _, i := range []int{7, 0, 4} {
		// A store may keep the time of a change in milliseconds.
		time.Sleep(2 * time.Millisecond)
		put(t, s, &all[i])
	}
	paged = nil
	byChange := task.Filter{ByChange: true, Limit: 2}
	for range 6 {
		for _, record := range must(other.List(ctx, byChange))(t) {
			paged, byChange.Before = append(paged, record.ID), record.ID
		}
	}
	require.Equal(t, []task.ID{"t4", "t0", "t7", "t9", "t8", "t6", "t5", "t3", "t2", "t1"}, paged)

	require.NoError(t, s.MarkUnread(ctx, "t0"))
	require.NoError(t, s.MarkAllRead(ctx, "bob"))
	require.Equal(t, 1, must(other.Count(ctx, task.Filter{Owner: "ann", Inbox: true}))(t))
	require.Zero(t, must(other.Count(ctx, task.Filter{Owner: "bob", Inbox: true}))(t))
}

func values(t *testing.T, s, other store.Store) {
	ctx, kept, refused := t.Context(), newTask("kept"), newTask("refused")
	text, empty := store.FacetState{Kind: envelope.Key, Name: "text", Digest: "1"}, store.FacetState{Kind: envelope.Key, Name: "empty", Digest: "1"}
	for range 2 {
		require.NoError(t, s.PutValue(ctx, kept, text, "a\x00\xff"))
	}
	require.NoError(t, s.PutValue(ctx, kept, empty, ""))
	require.NoError(t, s.PutValue(ctx, refused, text, "b"))
	kept.State = task.Done
	put(t, s, &kept)
	require.NoError(t, s.Shrink(ctx, time.Now().Add(time.Hour)))
	require.Nil(t, must(other.Value(ctx, refused, text))(t))
	require.Equal(t, new("a\x00\xff"), must(other.Value(ctx, kept, text))(t))
	require.Equal(t, new(""), must(other.Value(ctx, kept, empty))(t))
	require.NoError(t, s.Delete(ctx, kept.ID))
	require.Nil(t, must(other.Value(ctx, kept, text))(t))
}
