package session

import (
	"fmt"
	"slices"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/task"
)

// maxChecks bounds the verdicts that the end of a turn waits for.
const maxChecks = 8

// Check is the session's latest task for one check's command. It is in the session's
// file so that a hook can recognise the command without asking the worker.
type Check struct {
	Task     task.ID           `json:"task"`
	Programs []envelope.Digest `json:"programs"`
	// Settled identifies changes since the task that need no further word: the
	// command has run on them in the foreground, or the person was told of them.
	Settled envelope.Digest `json:"settled,omitempty"`
}

// Programs identifies the programs that a command runs, each with its arguments
// and directory. Wrappers, filters and redirections make no difference.
func Programs(argv []string, shell bool, dir string) (programs []envelope.Digest) {
	add := func(dir string, words ...string) {
		programs = append(programs, envelope.Sum(fmt.Appendf(nil, "%q %q", dir, words))[:16])
	}
	for _, part := range cmdline.Read(argv, shell, dir).All() {
		switch {
		case slices.ContainsFunc(part.Parts, func(inner cmdline.Command) bool { return inner.Unknown }):
			add(part.Dir, part.Line)
		case len(part.Parts) == 0 && len(part.Forms) > 0:
			add(part.Dir, part.Words()...)
		}
	}
	if programs == nil {
		add(dir, argv...)
	}
	return programs
}

// NoteCheck makes a task the latest for its command.
func (s *State) NoteCheck(id task.ID, programs []envelope.Digest) {
	others := slices.DeleteFunc(s.Checks, func(c Check) bool { return slices.Equal(c.Programs, programs) })
	s.Checks = slices.Concat(others[max(0, len(others)+1-maxChecks):], []Check{{Task: id, Programs: programs}})
}

// ChecksAmong lists the tasks whose programs are all among these.
func (s State) ChecksAmong(programs []envelope.Digest) (ids []task.ID) {
	for _, check := range s.Checks {
		if !slices.ContainsFunc(check.Programs, func(p envelope.Digest) bool { return !slices.Contains(programs, p) }) {
			ids = append(ids, check.Task)
		}
	}
	return ids
}

// Settle notes the changes since a task that need no further word.
func (s *State) Settle(id task.ID, changes envelope.Digest) {
	if i := slices.IndexFunc(s.Checks, func(c Check) bool { return c.Task == id }); i >= 0 {
		s.Checks[i].Settled = changes
	}
}

// IsSettled reports whether Settle was last called with these changes.
func (s State) IsSettled(id task.ID, changes envelope.Digest) bool {
	return slices.ContainsFunc(s.Checks, func(c Check) bool { return c.Task == id && c.Settled == changes })
}
