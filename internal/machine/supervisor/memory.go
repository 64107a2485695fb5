package supervisor

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rouse/rouse/task"
)

const (
	// machineKills counts the processes that Linux has killed for lack of memory, whoever's they were.
	machineKills = "/proc/vmstat"
	// killsPoll is how often that count is noted, so that a kill of long ago is not blamed for a job's end.
	killsPoll = 10 * time.Second
)

// saysKilled matches what a shell, a compiler or a test runner prints when a child gets SIGKILL.
var saysKilled = lazily(`\bKilled\b|\bSIGKILL\b|signal: killed|\b([Ee]rror|code|status|exit) (137|-9)\b|\bsignal 9\b`)

// memoryWatch follows the kernel's counts of processes killed for lack of memory.
// Where there are none, as on macOS, each count is always 0.
type memoryWatch struct {
	// own is the file with the count of the job's own control group, if it has one.
	own, machine string
	atStart      int

	mu sync.Mutex
	// earlier is the machine's count of one to two polls ago, and latest that of the last poll.
	earlier, latest int
}

// watchMemory must be called before the job starts. It polls for as long as the process lives.
func watchMemory(id task.ID) *memoryWatch {
	cgroups, _ := os.ReadFile("/proc/self/cgroup")
	count := killsIn(machineKills)
	w := &memoryWatch{own: ownKills(string(cgroups), id), machine: machineKills, atStart: count, earlier: count, latest: count}
	go func() {
		for range time.Tick(killsPoll) {
			w.mu.Lock()
			w.earlier, w.latest = w.latest, killsIn(w.machine)
			w.mu.Unlock()
		}
	}()
	return w
}

// ownKills finds the count of the job's systemd scope, which was new when the job began.
func ownKills(cgroups string, id task.ID) string {
	for line := range strings.Lines(cgroups) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), "0::"); ok && strings.HasPrefix(filepath.Base(path), "rouse-job-"+string(id)+"-") {
			return filepath.Join("/sys/fs/cgroup", path, "memory.events")
		}
	}
	return ""
}

func killsIn(path string) int {
	counts, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(counts), "\noom_kill ")
	number, _, _ := strings.Cut(rest, "\n")
	count, _ := strconv.Atoi(number)
	return count
}

// explain says whether the job ran out of memory, with a remark on how that is
// known. ending is the end of its output, if it failed.
func (w *memoryWatch) explain(outcome task.Outcome, ending string) (ranOut bool, remark string) {
	failed := outcome.Kind == task.Failed || outcome.Kind == task.Killed
	if w.own != "" && killsIn(w.own) > 0 {
		return failed, "The kernel killed one of its processes for lack of memory."
	}
	const sigkillCode = signalBase + 9
	if !failed || (*outcome.ExitCode != sigkillCode && !saysKilled(ending)) {
		return false, ""
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch count := killsIn(w.machine); {
	case count > w.earlier:
		return true, "The kernel killed a process for lack of memory just as the job was ended by a kill."
	case count > w.atStart:
		return false, "While it ran, the kernel killed a process on this machine for lack of memory. That may have been one of its own."
	}
	return false, ""
}
