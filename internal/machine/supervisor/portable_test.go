//go:build !linux || portable

package supervisor

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestParseClock(t *testing.T) {
	require.Equal(t, 723450*time.Millisecond, parseClock("12:03.45").Round(time.Millisecond))
	require.Equal(t, 25*time.Hour+2*time.Minute+3*time.Second, parseClock("1-01:02:03"))
}

func TestSleepIsHeldOffWhileTheJobRunsAndForItsNotice(t *testing.T) {
	t.Parallel()
	dir, l := newJob(t, "echo $PPID > supervisor; until [ -s calls ]; do sleep 0.02; done"), launcher(t)
	// A shell writes the stand-in, since a file that this process has open for writing cannot be run.
	standIn := "#!/bin/sh\necho $$ \"$@\" >> '" + dir.Path("calls") + "'\n[ $2 = -t ] || exec sleep 600\n"
	require.NoError(t, exec.Command("/bin/sh", "-c", `printf %s "$1" > "$0"; chmod +x "$0"`, dir.Path("caffeinate"), standIn).Run())
	l.Env = []string{"PATH=" + dir.Path() + ":" + os.Getenv("PATH")}
	_, err := l.Run(t.Context(), dir)
	require.NoError(t, err)
	require.Contains(t, read(dir, "calls"), " -i -w "+read(dir, "supervisor"))
	require.Eventually(t, func() bool {
		_, holding := findProcess(pidIn(t, dir, "calls"))
		return !holding && strings.HasSuffix(read(dir, "calls"), " -i -t 30\n")
	}, patience, time.Millisecond)
}
