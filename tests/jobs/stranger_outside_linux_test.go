//go:build outside

package jobs

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// The test runs as root, whose processes an ordinary user adopts.
func TestAdoptingAnotherUsersProcess(t *testing.T) {
	t.Parallel()
	const nobody = 65534
	h := rig.New(t)
	h.Shell("chmod 755 '" + filepath.Dir(h.Scratch) + "'; chown -R " + strconv.Itoa(nobody) + " '" + h.Scratch + "'")
	asNobody := func(args ...string) rig.Result {
		cmd := h.Command(args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return h.Finish(cmd)
	}
	defer asNobody("daemon", "stop")
	latch := h.Latch()
	process := h.Program("/bin/sh", "-c", latch.Wait()+"; exit 3")
	require.NoError(t, process.Start())
	// It stays a zombie until the end, and /proc shows a stranger a zombie's exit status as 0.
	defer func() { _ = process.Wait() }()
	defer latch.Open()
	adopt := func(flags ...string) string {
		got := asNobody(append([]string{"adopt", strconv.Itoa(process.Process.Pid)}, flags...)...)
		require.Zero(t, got.Code, got)
		return strings.TrimSpace(got.Stdout)
	}
	watched := adopt()

	given := asNobody("wait", adopt("--timeout", "100ms", "--grace", "1h"))
	require.Equal(t, 124, given.Code)
	require.Contains(t, given.Stdout, "still running")
	require.NotContains(t, given.Stdout, "SIGKILL")
	require.NotContains(t, given.Stdout, "It was stopped")
	require.True(t, alive(h, process.Process.Pid))

	latch.Open()
	require.Regexp(t, `^ended: /bin/sh -c`, asNobody("wait", watched).Stdout)
}
