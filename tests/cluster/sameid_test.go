//go:build outside

package cluster

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

// helpersOf is a config whose reporter and classifier name it, and the environment that they get.
func helpersOf(name string) string {
	return fmt.Sprintf("report: {command: %s}\nkinds: {judged: {classifier: %s}}\n",
		rig.Sh("echo "+name+" ${WHOSE:-worker}"), rig.Sh("echo discard; echo "+name+" ${WHOSE:-worker}"))
}

func TestASharedTaskGetsNothingOfAReplicasOwnTaskWithItsID(t *testing.T) {
	t.Parallel()
	c := devServer(t)
	for pool, store := range map[string]string{"storeless": "", "stored": postgrestest.Start(t).NewDatabase(t)} {
		t.Run(pool, func(t *testing.T) {
			h := c.home(t)
			h.Configure(helpersOf("replica") + fmt.Sprintf("store: %q\nfleet: {queues: [%s], allow: ['*']}", store, pool))
			serve(t, h)
			caller, latch := h.With("WHOSE=caller", "ROUSE_CONFIG="+h.Write("caller.yaml", helpersOf("caller"))), h.Latch()
			caller.Run("--id", "same", "--", "sh", "-c", latch.Wait()+"; echo ${WHOSE:-worker}")
			latch.Reached()

			shared := submit(t, inproc.Dial(t, c.options()), pool, "", asJSON(task.Spec{
				ID: "same", Argv: []string{"sh", "-c", "echo ${WHOSE:-worker} $ROUSE_TASK; touch " + h.Path("ran")},
				Contract: task.Contract{Kind: "judged", Probes: []string{"ls " + h.Path("ran") + " || true"}},
			}))
			require.Equal(t, "worker same", shared.Tail, shared.Account())
			require.Equal(t, envelope.Discard, shared.Verdict.Class)
			require.Contains(t, shared.Account(), "replica worker")

			caller.Run("--id", "reported", "--", "true")
			reported := submit(t, inproc.Dial(t, c.options()), pool, "", `{"id": "reported", "argv": ["echo"], "delivery": {"report": true}}`)
			require.Equal(t, "replica worker", reported.Report.Text)

			latch.Open()
			require.Equal(t, "caller", h.Done("same").Tail)
		})
	}
}
