package crash

import (
	"flag"
	"testing"

	"github.com/rouse/rouse/tests/rig"
)

var (
	seedFlag   = flag.Uint64("seed", 1, "seed of the soak's tasks and faults")
	tasksFlag  = flag.Int("tasks", 0, "tasks in the soak (default: three for each fault)")
	faultsFlag = flag.Int("faults", 0, "faults in the soak (default: enough to use each place and each blow once)")
	jobsFlag   = flag.Int("jobs", 60, "jobs that TestManyJobsAtOnce runs at once")
)

func TestMain(m *testing.M) {
	// These tests mostly wait for time-outs, so more of them than cores may run at once.
	testing.Init()
	_ = flag.Set("test.parallel", "5")
	rig.Main(m)
}
