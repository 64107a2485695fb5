package supervisor

import (
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

// adoptedPoll is how often an adopted process is looked for. It is not our child, so no wait sees it end.
const adoptedPoll = 100 * time.Millisecond

// Describe returns a spec for adopting a running process: its command, its
// directory and, where its output goes to a file, that file.
func Describe(pid int) (task.Spec, error) {
	p, ok := findProcess(pid)
	if pid <= 0 || !ok {
		return task.Spec{}, fmt.Errorf("there is no process %d: it may have ended already", pid)
	}
	spec := inspect(pid)
	if len(spec.Argv) == 0 || spec.Argv[0] == "" {
		spec.Argv = []string{p.name}
	}
	spec.Adopted = &task.Process{PID: pid, Start: p.start}
	return spec, nil
}

// correctForAnotherUser rewrites the outcome of an adopted process that was to be stopped, but is another user's.
func correctForAnotherUser(outcome task.Outcome, adopted *task.Process) task.Outcome {
	if adopted == nil {
		return outcome
	}
	if p, ok := findProcess(adopted.PID); ok && p.start == adopted.Start && p.isAnotherUsers() {
		outcome.Detail = fmt.Sprintf("Only the watch has ended: process %s belongs to another user, and is still running.", p.named())
	}
	return outcome
}

// adopt watches a process that somebody else started.
func (j *job) adopt(h home.Home) {
	adopted := *j.spec.Adopted
	j.tree = func(all []process) []process {
		if p, ok := findProcess(adopted.PID); ok && p.start == adopted.Start {
			// Its session is its owner's shell's, so only its descendants are its own.
			return append(treeOf(all, h, func(child process) bool { return child.parent == p.pid }), p)
		}
		return nil
	}
	status := watchStatus(adopted)
	go func() {
		for isAlive(adopted.PID, adopted.Start) {
			time.Sleep(adoptedPoll)
		}
		j.exited <- status()
	}()
}
