package postgrestest

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// CPUTime is what the server's living processes have used, for a benchmark. It is zero except on Linux.
func (s *Server) CPUTime() (total time.Duration) {
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", s.process.Pid))
	for child := range strings.FieldsSeq(string(children)) {
		var used int64
		stat, _ := os.ReadFile("/proc/" + child + "/schedstat")
		_, _ = fmt.Sscan(string(stat), &used)
		total += time.Duration(used)
	}
	return total
}
