package agents

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/machine/supervisor"
)

// maxAncestors ends a walk that reused process IDs have turned into a loop.
const maxAncestors = 64

type process struct {
	pid  int
	argv []string
}

// ancestors lists a process and those above it, nearest first, as far as they can be read.
func ancestors(pid int) []process {
	var chain []process
	for ; pid > 0 && len(chain) < maxAncestors; pid = supervisor.Parent(pid) {
		chain = append(chain, process{pid, supervisor.Arguments(pid)})
	}
	return chain
}

// runs reports whether the process is the agent's program, or Node running its script.
func (p process) runs(name Name) bool {
	for i, arg := range p.argv {
		base := filepath.Base(arg)
		if i == 0 && base == "node" || i > 0 && strings.HasPrefix(arg, "-") {
			continue
		}
		stem, _, _ := strings.Cut(base, ".")
		return stem == string(name) || strings.HasPrefix(stem, string(name)+"-")
	}
	return false
}

// parsePID gives 0 for anything but a process ID.
func parsePID(text string) int {
	pid, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return int(pid)
}
