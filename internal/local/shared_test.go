package local

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

func TestASharedJobOfAnEarlierReleaseKeepsItsDirectory(t *testing.T) {
	own := fleetMachine(t, t.TempDir(), anySpec)
	shared, err := own.OpenShared()
	require.NoError(t, err)
	dirOf := func(m *Machine, placed task.Task) home.TaskDir {
		j, err := m.loadJob(placed)
		require.NoError(t, err)
		require.Equal(t, j.dir, m.Dir(placed.JobID()), "its secrets are found by its ID")
		return j.dir
	}
	whole := task.Task{Spec: task.Spec{ID: "a", Argv: []string{"echo"}}, Workflow: "w", CreatedAt: time.Now(), Placement: &task.Placement{}}
	// Release 0.2 had one machine for both hosts.
	for _, released := range []task.Task{whole, sealedFor(t, own, []string{"echo"})} {
		require.Equal(t, dirOf(own, released), dirOf(shared, released))
	}

	require.NoError(t, shared.Forget("a"))
	require.DirExists(t, own.Dir("a").Path())

	later := whole
	later.CreatedAt = whole.CreatedAt.Add(time.Hour)
	require.NotEqual(t, own.Dir("a"), dirOf(shared, later))
}
