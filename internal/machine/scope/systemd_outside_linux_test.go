//go:build outside

package scope

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/systemd"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "enter" {
		err := Enter("job-k3f9.a_b")
		cgroups, _ := os.ReadFile("/proc/self/cgroup")
		fmt.Println(err, string(cgroups))
		return
	}
	os.Exit(m.Run())
}

func TestARealManagerMovesTheProcess(t *testing.T) {
	manager := systemd.Start(t)
	for range 20 {
		cmd := manager.InTerminal(exec.Command(os.Args[0], "enter"))
		cmd.Env = []string{"XDG_RUNTIME_DIR=" + manager.RuntimeDir}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err)
		require.Regexp(t, `(?s)^<nil> .*/rouse-job-k3f9\.a_b-\w+\.scope\n`, string(out))
	}
}
