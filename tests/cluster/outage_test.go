//go:build outside

package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/store/postgres"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

// deadChannel is a notifier that counts its failures.
type deadChannel struct{ tries atomic.Int32 }

func (*deadChannel) Channels(context.Context, task.Task) ([]string, error) {
	return []string{"dead"}, nil
}

func (d *deadChannel) Notify(context.Context, string, task.Notice) error {
	d.tries.Add(1)
	return errors.New("the service is down")
}

func TestResultsReachTheInboxOnceTheDatabaseIsBackThoughAChannelIsDead(t *testing.T) {
	t.Parallel()
	database, options := postgrestest.Start(t), devServer(t).options()
	store, err := postgres.Open(t.Context(), database.NewDatabase(t))
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	channel, began, down := &deadChannel{}, make(chan struct{}, 2), make(chan struct{})
	host := rouse.Host{Store: store, Temporal: inproc.Dial(t, options), Notifier: channel}
	h := inproc.New(t, options, host)
	h.Client = rouse.NewClient(h.Temporal, rouse.ClientOptions{TaskQueue: h.Queue, Host: &host})
	h.Worker.RegisterActivityWithOptions(func(_ context.Context, rows int) (string, error) {
		began <- struct{}{}
		<-down
		return strings.Repeat("row\n", rows), nil
	}, activity.RegisterOptions{Name: "rows"})
	h.Run()

	// Only the store can hold the long result.
	rows := map[task.ID]int{}
	for _, count := range []int{1, task.MaxResultBytes} {
		rows[h.Send(task.Spec{Call: &task.Call{Activity: "rows", Input: fmt.Append(nil, count)}})] = count
		<-began
	}
	database.Stop()
	close(down)
	// By the fourth try of one notice, the other task's first try at keeping its result has run out of time.
	rig.Eventually(t, "the channel to be tried", func() bool { return channel.tries.Load() >= 4 })
	database.Restart(t)

	for id, count := range rows {
		var ended task.Task
		rig.Eventually(t, "its record", func() bool {
			ended, _ = store.Get(t.Context(), id)
			return ended.Unread
		})
		require.Equal(t, task.Succeeded, ended.Outcome.Kind)
		require.Empty(t, ended.Outcome.Detail)
		result, err := h.Result(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, count, strings.Count(result, "row"))
	}
}
