package supervisor

import (
	"bytes"
	"maps"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
)

// A family is looked over ever more rarely, between these two.
const firstLook, rarestLook = 50 * time.Millisecond, 5 * time.Second

// family finds a job's processes where they are not all descendants of its
// supervisor: on a system that has no subreaper, or once the supervisor is gone.
type family struct {
	dir home.TaskDir
	mu  sync.Mutex
	job identity
}

// members returns the processes that have been seen in the job or carry its
// variable, with their descendants. If the job's first process is known to be
// there, as it is to its supervisor, so is its session.
func (f *family) members(all []process, sessionIsOurs bool) []process {
	f.mu.Lock()
	defer f.mu.Unlock()
	// A PID proves nothing once its process has ended, not even as the name of a session.
	mark := []byte("ROUSE_RESULT=" + f.dir.Path(home.ResultFile) + "\x00")
	roots, sessions := map[int]bool{}, map[int]bool{f.job.PID: sessionIsOurs}
	for _, p := range all {
		start, seen := f.job.Others[p.pid]
		if p.pid == f.job.PID {
			start, seen = f.job.Start, true
		}
		if (seen && start == p.start) || (p.start >= f.job.Start && bytes.Contains(environment(p.pid), mark)) {
			roots[p.pid] = true
			sessions[p.session] = sessions[p.session] || p.session == f.job.PID || p.session == p.pid
		}
	}
	delete(sessions, 0)
	return treeOf(all, f.dir.Home(), func(p process) bool { return roots[p.pid] || sessions[p.session] })
}

// follow notes the members for as long as the job runs. macOS hides the variables
// of its own programs, such as bash, so one of those that leaves the job's session
// and loses its parent can be known only by having been seen before.
func (f *family) follow() {
	for pause := firstLook; ; pause = min(2*pause, rarestLook) {
		time.Sleep(pause)
		others := map[int]uint64{}
		for _, p := range f.members(listProcesses(), true) {
			others[p.pid] = p.start
		}
		if f.dir.Has(home.ExitFile) {
			return
		}
		f.mu.Lock()
		if !maps.Equal(others, f.job.Others) {
			f.job.Others = others
			_ = home.Post(f.dir, home.JobFile, f.job)
		}
		f.mu.Unlock()
	}
}
