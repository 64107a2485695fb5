//go:build portable

package supervisor

import (
	"os"
	"strconv"
	"strings"
)

// environment hides the variables of the system's own programs, as macOS does.
func environment(pid int) []byte {
	if program, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe"); strings.HasPrefix(program, "/usr/bin/") || strings.HasPrefix(program, "/bin/") {
		return nil
	}
	return readProc(pid, "environ")
}
