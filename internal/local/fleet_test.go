package local

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

func fleetMachine(t *testing.T, dir string, allow func(task.Spec) error) *Machine {
	t.Helper()
	m, err := Open(Options{Dir: dir, Supervisor: []string{"unused"}, Allow: allow})
	require.NoError(t, err)
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func anySpec(task.Spec) error { return nil }

// sealedFor returns a task as a home sends it to a runner.
func sealedFor(t *testing.T, runner *Machine, argv []string, env ...string) task.Task {
	t.Helper()
	sender := fleetMachine(t, t.TempDir(), nil)
	spec := task.Spec{ID: "t1", Argv: argv, On: "pool"}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		spec.Env = append(spec.Env, name)
	}
	ticket := task.NewID()
	err := sender.home.Stage(ticket, home.Request{Spec: spec}, home.Caller{Env: env})
	require.NoError(t, err)
	require.NoError(t, os.Rename(sender.home.Staged(ticket).Path(), sender.home.Task(spec.ID).Path()))
	key, err := runner.Key()
	require.NoError(t, err)
	sent := task.Task{Spec: spec, Origin: task.FromStarter, Placement: &task.Placement{Job: "t1.there", Key: key}}
	sent.Argv = []string{"echo", "[masked]"}
	sent.Placement.Sealed, err = sender.Seal(t.Context(), sent)
	require.NoError(t, err)
	return sent
}

func TestASealedJobKeepsEveryByteAcrossARestart(t *testing.T) {
	dir, argv := t.TempDir(), []string{"echo", "\xff\n"}
	sent := sealedFor(t, fleetMachine(t, dir, anySpec), argv, "A=b=\xfe")
	j, err := fleetMachine(t, dir, anySpec).loadJob(sent)
	require.NoError(t, err)
	require.Equal(t, argv, j.spec.Argv)
	require.Equal(t, "b=\xfe", j.env.Get("A"))

	_, err = fleetMachine(t, t.TempDir(), anySpec).loadJob(sent)
	require.ErrorContains(t, err, "sealed for another runner")
}

func TestASealHidesNothingFromAllow(t *testing.T) {
	runner := fleetMachine(t, t.TempDir(), func(spec task.Spec) error {
		if spec.Argv[0] != "echo" || len(spec.Env) > 0 {
			return errors.New("not allowed")
		}
		return nil
	})
	_, err := runner.loadJob(sealedFor(t, runner, []string{"touch", "x"}))
	require.ErrorContains(t, err, "not allowed")

	sent := sealedFor(t, runner, []string{"echo"}, "PATH=/elsewhere")
	sent.Env = nil
	j, err := runner.loadJob(sent)
	require.NoError(t, err)
	require.False(t, j.env.Has("PATH"))
}

func TestALogInPiecesIsWholeAndMasked(t *testing.T) {
	const secret = "made-up-token-3c9d71aa"
	runner := fleetMachine(t, t.TempDir(), anySpec)
	j, err := runner.loadJob(sealedFor(t, runner, []string{"echo"}, "HUB_TOKEN="+secret))
	require.NoError(t, err)
	log := strings.Repeat(secret+"\n", 30_000) + secret
	require.NoError(t, os.WriteFile(j.dir.Path(home.LogFile), []byte(log), home.FileMode))

	steps := activities.New(parts.Host{Runner: runner, Secrets: runner.Secrets})
	read := func(ended bool) string {
		var all []byte
		for request := (activities.LogRequest{Job: j.dir.ID(), Ended: ended}); ; {
			piece, err := steps.ReadLog(t.Context(), request)
			require.NoError(t, err)
			if len(piece.Data) == 0 {
				return string(all)
			}
			all, request.Offset = append(all, piece.Data...), piece.Next
		}
	}
	mask, _, _ := strings.Cut(read(false), "\n")
	require.Regexp(t, `^\[masked:\w{4}\]$`, mask)
	lines := strings.Repeat(mask+"\n", 30_000)
	require.True(t, read(false) == lines, "a line with no end may be half a secret")
	require.True(t, read(true) == lines+mask)

	own, err := runner.loadJob(task.Task{Spec: task.Spec{ID: "own", Argv: []string{"echo"}}})
	require.NoError(t, err)
	_, err = steps.ReadLog(t.Context(), activities.LogRequest{Job: own.dir.ID()})
	require.ErrorContains(t, err, "not a job of the fleet")
}
