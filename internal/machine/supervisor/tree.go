package supervisor

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

const (
	// killGrace is how long SIGKILL gets before a process counts as a survivor.
	killGrace = 2 * time.Second
	treePoll  = 20 * time.Millisecond
)

// identity tells the job's process apart from a later one with the same PID.
type identity struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
	Boot  string `json:"boot"`
	// Others holds the start times of the job's other processes by PID, where those have to be remembered.
	Others map[int]uint64 `json:"others,omitempty"`
}

// process is a live process. Zombies are never listed.
type process struct {
	pid, parent, session int
	start                uint64
	name                 string
}

func identify(pid int) identity {
	p, _ := findProcess(pid)
	return identity{PID: pid, Start: p.start, Boot: bootID()}
}

// Parent returns the ID of a live process's parent, or 0.
func Parent(pid int) int {
	p, _ := findProcess(pid)
	return p.parent
}

// treeOf picks the processes that isRoot accepts, and their descendants.
func treeOf(all []process, h home.Home, isRoot func(process) bool) []process {
	children := map[int][]process{}
	var queue []process
	for _, p := range all {
		children[p.parent] = append(children[p.parent], p)
		if isRoot(p) {
			queue = append(queue, p)
		}
	}
	seen := map[int]bool{}
	var tree []process
	for ; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !seen[p.pid] && !p.serves(h) {
			seen[p.pid] = true
			tree = append(tree, p)
			queue = append(queue, children[p.pid]...)
		}
	}
	return tree
}

// serves reports whether the process is the home's worker, guard or a supervisor.
// A job that calls starter may have started those, but other jobs depend on them.
func (p process) serves(h home.Home) bool {
	if p.session != p.pid {
		return false
	}
	env := environment(p.pid)
	return bytes.Contains(env, []byte("ROUSE_HOME="+string(h)+"\x00")) && !bytes.Contains(env, []byte("ROUSE_RESULT=")) &&
		(p.name == "worker" || p.name == "starter")
}

// endTree sends SIGTERM to what pick chooses, and SIGKILL once grace has passed.
// It reports whether it came to that.
func endTree(pick func(all []process) []process, grace time.Duration) (survivors []process, forced bool) {
	began := time.Now()
	// A process that was once in the tree stays in it, though its parent dies.
	known := map[int]uint64{}
	for first := true; ; first = false {
		all := listProcesses()
		for _, p := range pick(all) {
			known[p.pid] = p.start
		}
		var alive []process
		for _, p := range all {
			if start, ok := known[p.pid]; ok && start == p.start {
				alive = append(alive, p)
			}
		}
		elapsed := time.Since(began)
		// No signal reaches another user's process, such as one under sudo, so the grace is not waited out for those.
		reachable := slices.ContainsFunc(alive, func(p process) bool { return !p.isAnotherUsers() })
		if len(alive) == 0 || (forced && elapsed-grace > killGrace) || (!reachable && elapsed > killGrace) {
			return alive, forced
		}
		for _, p := range alive {
			switch {
			case first:
				// A stopped process would never see its SIGTERM.
				p.signal(syscall.SIGTERM, syscall.SIGCONT)
			case elapsed > grace:
				forced = forced || reachable
				p.signal(syscall.SIGKILL)
			}
		}
		// A long grace must not be spent reading the process table 50 times a second.
		time.Sleep(max(treePoll, min(elapsed/20, grace-elapsed, time.Second)))
	}
}

func (p process) isAnotherUsers() bool { return errors.Is(syscall.Kill(p.pid, 0), syscall.EPERM) }

// signal takes hold of the PID first and checks it second, so that on Linux a
// reused PID is never signalled.
func (p process) signal(signals ...syscall.Signal) {
	handle, err := os.FindProcess(p.pid)
	if err != nil {
		return
	}
	defer func() { _ = handle.Release() }()
	if now, ok := findProcess(p.pid); ok && now.start == p.start {
		for _, signal := range signals {
			_ = handle.Signal(signal)
		}
	}
}

// named keeps only the plain characters of the name, which the job has chosen.
func (p process) named() task.NamedProcess {
	return task.NamedProcess{PID: p.pid, Name: strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-+", r) {
			return r
		}
		return '_'
	}, p.name)}
}

func describeSurvivors(survivors []process) string {
	if len(survivors) == 0 {
		return ""
	}
	names := make([]string, len(survivors))
	for i, p := range survivors {
		names[i] = p.named().String()
	}
	return "These processes could not be stopped: " + strings.Join(names, ", ") + "."
}
