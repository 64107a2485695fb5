package supervisor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
)

func TestMemoryIsBoundedUnderAFlood(t *testing.T) {
	t.Parallel()
	// One line with no end is the worst case for anything that buffers.
	dir := newJob(t, "peak() { grep VmHWM /proc/$PPID/status > $1; }; peak before; head -c 500000000 /dev/zero; peak after; echo the result")
	exit := run(t, dir)
	require.LessOrEqual(t, exit.LogSize, int64(4<<20))
	require.True(t, strings.HasSuffix(read(dir, home.LogFile), "the result\n"))
	peak := func(name string) (kilobytes int) {
		_, err := fmt.Sscanf(read(dir, name), "VmHWM: %d kB", &kilobytes)
		require.NoError(t, err)
		return kilobytes
	}
	t.Logf("peak memory: %d kB before, %d kB after", peak("before"), peak("after"))
	require.Less(t, peak("after")-peak("before"), 64<<10)
}
