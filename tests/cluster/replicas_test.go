//go:build outside

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

const (
	replicaTasks = 500
	// inFlight keeps a small machine from falling so far behind that Temporal takes live workers for dead.
	inFlight = 30
)

func TestThreeReplicasOnPostgresSurviveTheLossOfOne(t *testing.T) {
	t.Parallel()
	database := postgrestest.Start(t)
	c := postgresServer(t, database)
	shared := rig.New(t)
	config := fmt.Sprintf("notify:\n  - command: %s\nfleet:\n  queues: [pool]\n  allow: [sh]\n", shared.Recorder("notices"))
	var replicas []*rig.Home
	for range 3 {
		replica := c.home(t)
		replica.WriteConfig(config)
		serve(t, replica)
		replicas = append(replicas, replica)
	}
	doomed, latch := replicas[0], shared.Latch()
	runs, hold := shared.Write("runs", ""), filepath.Join(shared.Work, "hold")
	// Once hold exists, the doomed replica's jobs stay in flight, so it dies with work in hand.
	job := fmt.Sprintf(`echo "$ROUSE_TASK $ROUSE_HOME" >> '%s'; if [ "$ROUSE_HOME" = '%s' ] && [ -e '%s' ]; then touch '%[3]s.held'; %[4]s; fi; echo "ran $ROUSE_TASK"`, runs, doomed.State, hold, latch.Wait())
	arrived := func() int {
		paths, _ := filepath.Glob(shared.Path("notices", "*.json"))
		return len(paths)
	}

	began := time.Now()
	connection := inproc.Dial(t, c.options())
	tasks := rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: "pool"})
	ids, room, off := make([]task.ID, replicaTasks), inFlight, false
	for i := range ids {
		if i == replicaTasks/2 {
			require.NoError(t, os.WriteFile(hold, nil, 0o600))
		}
		rig.Eventually(t, "room for another task", func() bool {
			if !off && shared.Exists(hold+".held") {
				powerOff(t, doomed)
				// The tasks that were placed on it keep their room until they are given up.
				off, room = true, 2*inFlight
			}
			return i-arrived() < room
		})
		ids[i] = task.ID("t" + strconv.Itoa(i))
		_, err := tasks.Dispatch(inproc.Context(t), task.Spec{ID: ids[i], Argv: []string{"sh", "-c", job}})
		require.NoError(t, err)
	}
	require.True(t, off)
	ended := map[task.ID]task.Task{}
	for _, id := range ids {
		var result task.Task
		require.NoError(t, connection.GetWorkflow(t.Context(), rouse.WorkflowID(id), "").Get(inproc.Context(t), &result), id)
		ended[id] = result
	}

	ranOn, byReplica := map[task.ID]string{}, map[string]int{}
	for line := range strings.Lines(shared.Read("runs")) {
		id, replica, _ := strings.Cut(strings.TrimSpace(line), " ")
		require.NotContains(t, ranOn, task.ID(id), "a command ran twice")
		ranOn[task.ID(id)] = replica
		byReplica[replica]++
	}
	require.Len(t, byReplica, len(replicas))
	told, notices := map[task.ID]task.Notice{}, rig.Recorded[task.Notice](shared, "notices")
	for _, notice := range notices {
		if first, repeat := told[notice.Task.ID]; repeat {
			require.Equal(t, first.ID, notice.ID, "a repeat keeps its ID")
		}
		told[notice.Task.ID] = notice
	}
	lost, doomedQueue := 0, "rouse-"+strings.TrimSpace(doomed.Read(filepath.Join(doomed.State, "identity")))+"-shared"
	for _, id := range ids {
		require.Contains(t, told, id, "it had no notice")
		if notice := told[id]; notice.Task.Outcome.Kind == task.Succeeded {
			require.Equal(t, "ran "+string(id), notice.Task.Tail)
		} else {
			lost++
			require.Equal(t, task.Lost, notice.Task.Outcome.Kind, notice.Text)
			require.Contains(t, notice.Text, "Its runner ("+doomedQueue+") has not answered", "only the dead replica's jobs are lost")
		}
		require.Equal(t, task.Done, ended[id].State)
	}
	require.Positive(t, lost)
	require.Equal(t, strconv.Itoa(replicaTasks), psql(t, database, "temporal", "SELECT count(*) FROM current_executions"))
	t.Logf("%d tasks in %s: %d commands ran, %d tasks were lost with the replica, %d notices were repeats",
		replicaTasks, time.Since(began).Round(time.Second), len(ranOn), lost, len(notices)-len(told))
}
