package cause

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/output/terminal"
)

// lastWords is how many lines before the end may be shown, whatever they say.
const lastWords = 80

// ending offers the lines before the true end, or before a clean-up. They are all that some failures have to show.
func (e excerpt) ending(end int, offer func(at int, worth float64)) {
	end = min(end, e.stepEnd())
	explained := e.isExplained()
	if explained && e[end].role == passing {
		return
	}
	for i, worth, left := end-1, 0.55, either(explained, lastWords/5, lastWords); i >= 0 && left > 0 && !e[i+1].afterGap; i-- {
		switch l := e[i]; {
		case explained && (l.role == passing || l.role == table || l.routine):
			return
		case l.role == warning && (explained || left <= lastWords-linesBefore):
		case l.standsOut() && (left > lastWords-linesAfter || explained || !e.isInPassingTest(i)):
			offer(i, minWorth+worth)
			worth, left = worth*0.92, left-1
		}
	}
}

// stepEnd returns the line on which GitHub Actions says that a step has failed, or len(e). Only the clean-up follows it.
func (e excerpt) stepEnd() int {
	for i, l := range slices.Backward(e) {
		if l.role == exit && strings.HasPrefix(l.body, "##[error]") {
			return i
		}
	}
	return len(e)
}

// endsInRoutine reports that a run of look-alike lines has pushed the job's last words out of a plain tail.
func (e excerpt) endsInRoutine() bool {
	plain := max(0, len(e)-terminal.MaxLines)
	routine := 0
	for _, l := range e[plain:] {
		routine += either(l.routine, 1, 0)
	}
	first := slices.IndexFunc(e, func(l line) bool { return l.routine })
	return 2*routine > terminal.MaxLines && first < plain && slices.ContainsFunc(e[first:plain], line.standsOut)
}

// lastSaid returns the first of the last few lines that stand out.
func (e excerpt) lastSaid() int {
	at := len(e)
	for left := endLines; left > 0 && at > 0; {
		at--
		left -= either(e[at].standsOut(), 1, 0)
	}
	return at
}
