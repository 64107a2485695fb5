package service

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

func TestAShortIDLeadsToOneTaskOrNone(t *testing.T) {
	f := newFixture(t)
	f.add("doc-1", "", "")
	f.add("doc-17", "", "one")
	f.add("lastly", "", "two")
	for _, c := range []struct {
		prefix string
		caller task.SessionID
		want   task.ID
		fault  string
	}{
		{prefix: "doc-1", want: "doc-1"},
		{prefix: "lastl", want: "lastly"},
		{prefix: "doc", fault: "more than one task"},
		{prefix: "", fault: "starter list"},
		{prefix: "last", caller: "one", want: "doc-17"},
		{prefix: "last", want: "doc-1"},
		{prefix: "last", caller: "three", fault: "you have started none"},
	} {
		id, err := f.Resolve(t.Context(), c.prefix, c.caller)
		require.Equal(t, c.want, id, "%+v", c)
		if c.fault != "" {
			require.ErrorContains(t, err, c.fault)
		}
	}
}

func TestOnlyItsOwnSessionsReadDeliversAResult(t *testing.T) {
	f := newFixture(t)
	f.Owns = func(reader, startedBy task.SessionID) bool { return reader == "branch" && startedBy == "asker" }
	for id, c := range map[task.ID]struct {
		reader                   task.SessionID
		peek, unread, sessionHas bool
	}{
		"by-a-person":        {},
		"by-another-session": {reader: "other"},
		"by-its-session":     {reader: "asker", sessionHas: true},
		"by-a-branch":        {reader: "branch", sessionHas: true},
		"peeked":             {reader: "asker", peek: true, unread: true},
	} {
		f.add(id, "", "asker")
		_, err := f.get(t.Context(), api.GetRequest{TaskRequest: api.TaskRequest{ID: string(id), Reader: c.reader}, Peek: c.peek})
		require.NoError(t, err)
		stored, err := f.Host.Store.Get(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, []bool{c.unread, c.sessionHas}, []bool{stored.Unread, stored.SessionHas}, id)
		require.False(t, f.Readers.Held(id), "a wake would be held back for good")
	}
}
