package agents

import (
	"os"
	"slices"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// Detect finds the agent that started this process, from its environment, or
// gives the zero Caller. Call it in that process: between nested agents, the
// process's ancestors decide.
func Detect(env program.Env) Caller {
	var marked []Caller
	for _, name := range Names() {
		if caller, ok := name.agent().detect(env); ok {
			marked = append(marked, caller)
		}
	}
	switch len(marked) {
	case 0:
		return Caller{}
	case 1:
		return marked[0]
	}
	return innermost(marked, ancestors(os.Getppid()))
}

// innermost picks the agent nearest in a chain of ancestors, or none.
func innermost(marked []Caller, chain []process) Caller {
	found, nearest := Caller{}, len(chain)
	for _, caller := range marked {
		switch at := slices.IndexFunc(chain, caller.runsAs); {
		case at < 0 && caller.PID == 0:
			// It may be in the chain under a name that we do not know.
			return Caller{}
		case at >= 0 && at < nearest:
			found, nearest = caller, at
		}
	}
	return found
}

func (c Caller) runsAs(p process) bool {
	if c.PID != 0 {
		return p.pid == c.PID
	}
	return p.runs(c.Agent)
}

// Scrub removes what ties a process to an agent's session. Logins and settings stay.
func Scrub(env program.Env) program.Env {
	markers := []string{"ROUSE_SESSION"}
	for _, name := range Names() {
		markers = append(markers, name.agent().traits().markers...)
	}
	return env.Filter(func(name string) bool { return !slices.Contains(markers, name) })
}
