package service

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

func TestAKeptPreviewIsOnlyEverThatOfItsOwnTask(t *testing.T) {
	f, now := newFixture(t), time.Now()
	made := func(owner task.Owner, at time.Time, result string) task.Task {
		return task.Task{Spec: task.Spec{ID: "same", Owner: owner}, CreatedAt: at, Result: result}
	}
	require.Equal(t, "Ada's", f.previewOf(t.Context(), made("ada", now, `"Ada's"`)))
	require.Equal(t, "Bob's", f.previewOf(t.Context(), made("bob", now, `"Bob's"`)))
	require.Equal(t, `{"n": 2}`, f.previewOf(t.Context(), made("ada", now.Add(time.Hour), `{"n": 2}`)), "the ID has gone to a new task")
}

func TestAResultThatCouldNotBeReadIsReadAgain(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.add("long", "ada", "")
	long, err := f.Host.Store.Get(ctx, "long")
	require.NoError(t, err)
	long.ResultInexact = true
	require.Empty(t, f.previewOf(ctx, long))

	require.NoError(t, f.Host.Store.PutResult(ctx, long, []byte(strings.Repeat("é", 1<<20))))
	preview := f.previewOf(ctx, long)
	require.Contains(t, preview, "éé")
	require.LessOrEqual(t, len(preview), previewBytes+len("…"))
}
