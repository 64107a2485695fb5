package cause

import "strings"

// pythonTraceback is the line above the frames of an exception.
const pythonTraceback = "Traceback (most recent call last):"

// judgeFlagged makes a finding of the first sentence in a run of flagged lines. The rest are details and advice.
func (e excerpt) judgeFlagged() {
	found := false
	for i := range e {
		switch l := &e[i]; {
		case !l.flagged:
			found = false
		case strings.HasPrefix(l.body, "Lifecycle script "):
			// npm says here only that a script failed, whose own output is above.
			l.role, found = exit, true
		case found || l.role < finding && strings.Count(l.body, " ") < 2:
		case l.role == ordinary || l.role == complaint || l.role == mention:
			l.role, found = finding, true
		default:
			found = l.role.alarms()
		}
	}
}

// judgeByNeighbours finds the roles that show only in what stands beside them.
func (e excerpt) judgeByNeighbours() {
	for i := range len(e) - 1 {
		switch l, next := &e[i], e[i+1]; {
		case l.role == warning && next.role == source && !next.afterGap:
			// The code that a warning quotes is part of it, and so is the line that introduces it.
			e[i+1].role = warning
		case next.role == warning && l.role == ordinary && strings.HasSuffix(l.body, ":"):
			l.role = warning
		case l.role == diagnostic && i > 0 && e[i-1].isRule() && next.isRule():
			l.role = title
		case strings.HasPrefix(next.body, "--> ") && next.role == frame && (l.role == ordinary || l.role == complaint || l.role == mention) && !strings.Contains(l.body, ": "):
			l.role = finding
		}
	}
}

func (l line) isRule() bool { return l.role == blank && l.body != "" }

// judgeTracebacks makes a diagnostic of the line that ends a Python traceback, whatever its exception is called.
func (e excerpt) judgeTracebacks() {
	for at, l := range e {
		// The tracebacks in an exception group have a bar on their left.
		bar, ok := strings.CutSuffix(l.body, pythonTraceback)
		if !ok || bar != "" && bar != "| " {
			continue
		}
		end := e.nearest(at, 1, maxBlock, func(next line) bool { return next.indent <= l.indent && !strings.HasPrefix(next.body, bar+" ") })
		if end > at+1 && e[end].role != blank && e[end].role < exit {
			e[end].role, e[end].body = diagnostic, strings.TrimPrefix(e[end].body, bar)
		}
	}
}
