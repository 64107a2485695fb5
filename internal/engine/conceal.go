package engine

import (
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

// Conceal returns the task with the secrets in its commands masked and a long
// command cut. What it returns is for reading, not for running: a host that
// hands it to Temporal keeps the true spec elsewhere.
func Conceal(host Host, t task.Task) task.Task { return ConcealWith(t, host.Scrubber(t.ID)) }

// ConcealWith is Conceal for a caller that has already looked the secrets up.
func ConcealWith(t task.Task, scrub Scrubber) task.Task {
	if t.Origin == task.FromStarter {
		// Its dispatch has done this, and looking the secrets up again would delay its notice.
		return t
	}
	var argv []string
	room := task.MaxTextBytes
	for _, arg := range scrub().MaskArgv(t.Argv) {
		if len(arg) >= room {
			argv = append(argv, terminal.Start(arg, max(room, len("…"))))
			break
		}
		argv = append(argv, arg)
		room -= len(arg) + 1
	}
	t.Argv = argv
	t.Delivery.Apply = scrub().Mask(t.Delivery.Apply)
	t.Contract.Probes = maskEach(t.Contract.Probes, scrub)
	t.Contract.OnlyIf = maskEach(t.Contract.OnlyIf, scrub)
	return t
}

func maskEach(lines []string, scrub Scrubber) []string {
	var masked []string
	for _, line := range lines {
		masked = append(masked, scrub().Mask(line))
	}
	return masked
}
