package plugin

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/local"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

func TestAGoHostsMachineRetiresATaskOnceItIsDecided(t *testing.T) {
	t.Parallel()
	for name, newHost := range map[string]func(*testing.T, rouse.Host) *inproc.Host{
		"no store": func(t *testing.T, parts rouse.Host) *inproc.Host { return inproc.New(t, inproc.Options, parts) },
		"a store": func(t *testing.T, parts rouse.Host) *inproc.Host {
			h, _ := withStore(t, inproc.Options, parts)
			return h
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			state := home.Home(t.TempDir())
			machine, err := local.Open(local.Options{
				Dir: string(state), Env: []string{"PATH=" + os.Getenv("PATH")}, Allow: func(task.Spec) error { return nil },
			})
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, machine.Close()) })
			h := newHost(t, rouse.Host{Runner: machine, Applier: machine, Sources: machine.Sources(), Secrets: machine.Secrets}).Run()
			awaitRetired := func(id task.ID) {
				rig.Eventually(t, "the saved environment to go", func() bool { return !state.Task(id).Has(home.CallerFile) })
				require.FileExists(t, state.Task(id).Path(home.LogFile))
			}

			// Nothing can show that this result still fits, so it is held.
			held := h.Done(h.Send(task.Spec{Argv: []string{"echo", "held"}, Delivery: task.Delivery{Apply: "true"}}))
			require.True(t, held.AwaitsDecision(), held.Account())
			plain := h.Done(h.Send(task.Spec{Argv: []string{"echo", "plain"}, Dir: t.TempDir()}))
			require.Equal(t, "plain", plain.Tail)
			awaitRetired(plain.ID)
			require.True(t, state.Task(held.ID).Has(home.CallerFile), "an accept still needs it")

			_, err = h.Dismiss(inproc.Context(t), held.ID)
			require.NoError(t, err)
			awaitRetired(held.ID)
		})
	}
}
