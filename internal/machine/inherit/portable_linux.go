//go:build portable

package inherit

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// mostProcesses stands in for macOS's maximum, which is two thirds of the hard
// limit that a process starts with. On Linux that limit is half of threads-max.
func mostProcesses() uint64 {
	text, _ := os.ReadFile("/proc/sys/kernel/threads-max")
	threads, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return unix.RLIM_INFINITY
	}
	return threads / 3
}
