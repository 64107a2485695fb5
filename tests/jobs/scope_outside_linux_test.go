//go:build outside

package jobs

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/systemd"
)

func TestEachJobHasAScopeOfItsOwn(t *testing.T) {
	t.Parallel()
	manager := systemd.Start(t)
	h := rig.New(t).With("XDG_RUNTIME_DIR=" + manager.RuntimeDir)
	for _, id := range []string{"one", "two"} {
		got := h.Finish(manager.InTerminal(h.Command("run", "--id", id, "--wait", "--", "cat", "/proc/self/cgroup")))
		require.Regexp(t, `/rouse-job-`+id+`-\w+\.scope\n`, got.Stdout)
	}
}
