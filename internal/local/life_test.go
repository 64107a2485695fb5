package local

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

func TestWithNoStoreOnlyARetentionDeletesOldFiles(t *testing.T) {
	m, dir := taskWithLog(t, "")
	longAgo := time.Now().AddDate(-1, 0, 0)
	tidy := func(given parts.Host) {
		require.NoError(t, os.Chtimes(dir.Path(), longAgo, longAgo))
		host := engine.New(given).Host
		require.NoError(t, m.tidy(t.Context(), host, time.Now().Add(-host.Retention())))
	}
	tidy(parts.Host{})
	require.NoError(t, m.retireAsPlanned(dir.ID()))
	require.False(t, dir.Has(home.CallerFile))
	require.True(t, dir.Has(home.LogFile))

	tidy(parts.Host{Retention: func() time.Duration { return time.Hour }})
	require.NoDirExists(t, dir.Path())
}

func TestSlotsGoToTheOldestEvenBeforeItAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, err := open(home.Home(t.TempDir()), home.Tasks, Options{})
		require.NoError(t, err)
		m.Hooks.Parallel = func(task.ID) int { return 1 }
		older := task.Task{Spec: task.Spec{ID: "older"}, State: task.Queued, Waits: true, CreatedAt: time.Now()}
		newer := older
		newer.ID, newer.CreatedAt = "newer", older.CreatedAt.Add(time.Second)
		m.Recorded(newer)
		m.Recorded(older)

		patient, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, m.AwaitTurn(patient, newer), context.DeadlineExceeded)
		require.NoError(t, m.AwaitTurn(t.Context(), older))

		older.Outcome = &task.Outcome{Kind: task.Succeeded}
		m.Recorded(older)
		require.NoError(t, m.AwaitTurn(t.Context(), newer))
	})
}
