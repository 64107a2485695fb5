package client_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// withWorker returns a client whose worker is a shell script, so that its end comes at a known moment.
func withWorker(t *testing.T, script string) client.Client {
	t.Helper()
	dir := t.TempDir()
	c := client.Client{Home: home.Home(filepath.Join(dir, "state")), Install: install.Install(dir), Env: program.Env{"HOME=" + dir}}
	require.NoError(t, os.WriteFile(c.Install.Worker(), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	require.NoError(t, os.WriteFile(c.Install.Starter(), []byte("#!/bin/sh\nexec \"$HOME/worker\"\n"), 0o700))
	require.NoError(t, c.Home.Ensure())
	require.NoError(t, os.WriteFile(c.Home.Path(home.WorkerLock), nil, home.FileMode))
	return c
}

func TestTheGuardLetsAStoppedWorkerRest(t *testing.T) {
	// A second start would end the guard's tries by taking the worker away.
	c := withWorker(t, `[ -e "$HOME/starts" ] && /bin/rm "$0"; echo start >> "$HOME/starts"`)
	c.Guard(strings.NewReader(string(rune(api.GuardNeeded))))
	starts, err := os.ReadFile(filepath.Join(c.Env.Get("HOME"), "starts"))
	require.NoError(t, err)
	require.Equal(t, "start\n", string(starts))
}

func TestAWorkerThatCannotStartSaysWhy(t *testing.T) {
	err := withWorker(t, "echo 'worker: no room' >&2; exit 1").EnsureWorker(t.Context())
	require.ErrorIs(t, err, client.ErrUnavailable)
	require.ErrorContains(t, err, "it could not start: no room")
}

func TestAWorkerThatIsKilledAtEveryStartIsGivenUp(t *testing.T) {
	c := withWorker(t, `echo >> "$HOME/starts"; kill -KILL $$`)
	err := c.EnsureWorker(t.Context())
	require.ErrorIs(t, err, client.ErrUnavailable)
	require.ErrorContains(t, err, "the system kills it at every start")
	starts, err := os.ReadFile(filepath.Join(c.Env.Get("HOME"), "starts"))
	require.NoError(t, err)
	require.Len(t, starts, 10)
}

// overdue is a context whose deadline has passed and whose timer has yet to fire, as on a busy machine.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func TestTheCallersOwnDeadlineIsNoFaultOfTheWorkers(t *testing.T) {
	_, err := api.Status.Call(overdue{t.Context()}, withWorker(t, "").IfRunning(), api.None{})
	require.ErrorIs(t, err, client.ErrNotRunning)
}
