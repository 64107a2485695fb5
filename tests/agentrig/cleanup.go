//go:build outside

package agentrig

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rouse/rouse/internal/agent/agents"
)

func (r *Rig) cleanUp() {
	var roots []int
	if r.tmux != "" {
		said, _ := r.try("tmux", "-S", r.tmux, "display-message", "-p", "#{pid}")
		if server, err := strconv.Atoi(strings.TrimSpace(said)); err == nil {
			roots = append(roots, server)
		}
	}
	kill := func() bool {
		left := r.processes(roots)
		roots = nil
		for _, pid := range left {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		return len(left) == 0
	}
	if r.Agent == agents.Codex {
		// It fails if there is no daemon.
		_, _ = r.try("codex", "app-server", "daemon", "stop")
	}
	Until(r.t, "the rig's processes and files are gone", func() bool { return kill() && os.RemoveAll(r.root) == nil })
}

// processes lists roots, the processes that run in or from the rig's own
// folder (on Linux), and everything below them.
func (r *Rig) processes(roots []int) []int {
	// Not in the project, which may be gone, and where ps would list itself.
	outside := Rig{Dir: "/", Env: r.Env}
	table, _ := outside.try("ps", "-A", "-o", "pid=", "-o", "ppid=")
	found, children := slices.Clone(roots), map[int][]int{}
	for line := range strings.Lines(table) {
		var pid, parent int
		if _, err := fmt.Sscan(line, &pid, &parent); err != nil || pid == os.Getpid() {
			continue
		}
		children[parent] = append(children[parent], pid)
		for _, link := range []string{"cwd", "exe"} {
			if path, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, link)); strings.HasPrefix(path, r.root+"/") {
				found = append(found, pid)
			}
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}
