package cause

import (
	"iter"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

const (
	// maxToPlace is how far from a message its file and line are looked for.
	maxToPlace = 100
	// maxToCommand is how far before a message the command that printed it is looked for.
	maxToCommand = 100
	linesAfter   = 14
	linesBefore  = 8
	// needed is the share of a line without which an alarm makes no sense.
	needed = 0.99
)

// context offers the lines that explain an alarm, each with its share of the alarm's worth.
func (e excerpt) context(at int, offer func(at int, share float64)) {
	switch l := e[at]; {
	case l.role == totals:
		e.around(at, 1, 2, 0.3, offer)
		e.around(at, -1, 2, 0.4, offer)
	case l.role == title:
		e.ofTitle(at, offer)
	case l.role == exit && !l.message:
		// An exit status says nothing itself: what led to it is just before.
		e.around(at, -1, 2*linesBefore, 0.95, offer)
		offer(e.commandOf(at), 0.6)
	default:
		offer(l.title, needed)
		if l.message || l.role >= finding {
			e.places(at, offer)
			offer(e.commandOf(at), 0.4)
			offer(e.parentOf(at), 0.8)
		}
		if l.message {
			e.differences(at, offer)
		}
		if l.clear || l.title == none && l.role >= finding {
			e.farther(at, offer)
		}
		e.around(at, 1, linesAfter, 0.7, offer)
		e.around(at, -1, linesBefore, 0.5, offer)
	}
}

func (e excerpt) commandOf(at int) int {
	return e.nearest(at, -1, maxToCommand, func(l line) bool { return l.role == command })
}

// parentOf returns the line under which an alarm with no title is indented, such as the file that a linter names once.
func (e excerpt) parentOf(at int) int {
	if e[at].title != none || e[at].indent == 0 {
		return none
	}
	return e.nearest(at, -1, maxToPlace, func(l line) bool { return l.body != "" && l.indent < e[at].indent })
}

// farther offers what else stands near an alarm, in the same block or in none, for any room that is left.
func (e excerpt) farther(at int, offer func(int, float64)) {
	const reach = 40
	for _, step := range []int{-1, 1} {
		share := 0.17
		for i := range e.walk(at, step, reach) {
			if e[i].title != e[at].title {
				break
			}
			if share -= 0.001; !e[i].routine && e[i].role != warning {
				offer(i, share)
			}
		}
	}
}

// differences offers the changed lines of a diff in a message's block, however much agrees between them.
func (e excerpt) differences(at int, offer func(int, float64)) {
	for i, share := at+1, 0.7; i < len(e) && e[i].title == e[at].title && share > minWorth; i++ {
		if e[i].role == ordinary && scan.HasAnyPrefix(e[i].body, "+", "-") {
			offer(i, share)
			share *= 0.85
		}
	}
}

// ofTitle offers the rest of a name that takes two lines, and where the thing failed.
func (e excerpt) ofTitle(at int, offer func(int, float64)) {
	e.around(at, 1, 3, 0.45, offer)
	e.around(at, -1, 2, 0.25, offer)
	if next := at + 1; next < len(e) && e[next].title == at && e[next].role == ordinary && scan.HasAnySuffix(e[next].body, ":") {
		offer(next, needed)
	}
}

// around offers the neighbours on one side, for less the further they are.
func (e excerpt) around(at, step, limit int, share float64, offer func(int, float64)) {
	// Blank lines do not count against the limit.
	for i := range e.walk(at, step, 3*limit) {
		l := e[i]
		switch {
		case limit == 0 || l.role == table || l.routine && e[i-step].routine || l.title != none && l.title != e[at].title || l.role == title && i != e[at].title:
			return
		case l.role == blank:
			share *= 0.95
			continue
		case l.role == comparison:
			offer(i, either(share > 0.4, needed, share))
		case l.role == source || l.role == warning || l.role == frame:
			offer(i, share*0.6)
		default:
			offer(i, share)
		}
		share, limit = share*0.88, limit-1
	}
}

// places offers the lines that say where a message came from.
func (e excerpt) places(at int, offer func(int, float64)) {
	// Python prints the frames before the message, the innermost last. That one counts even in a library.
	step := 1
	if inner := e.nearest(at, -1, 5, func(l line) bool { return l.role == frame }); inner != none && strings.HasPrefix(e[inner].body, "File ") {
		offer(inner, needed)
		step = -1
	} else if e[at].ownPlace || at > 0 && e[at-1].ownPlace && e[at-1].role == title && strings.HasSuffix(e[at-1].body, ":") {
		return
	}
	// Outside of a block, only a frame is sure to belong to the message.
	block := e[at].title
	isPlace := func(l line) bool { return l.ownPlace && either(block == none, l.role == frame, l.title == block) }
	first := e.nearest(at, step, maxToPlace, isPlace)
	if first == none && block != none {
		first = e.nearest(at, -step, maxToPlace, isPlace)
	}
	if first != none {
		offer(first, needed)
		offer(e.nearest(first, step, linesAfter, isPlace), 0.5)
	}
}

// walk yields the lines from a neighbour on, but not across a gap, nor past a passing test.
func (e excerpt) walk(at, step, limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := at + step; limit > 0 && 0 <= i && i < len(e); i, limit = i+step, limit-1 {
			if e[max(i, i-step)].afterGap || e[i].role == passing || !yield(i) {
				return
			}
		}
	}
}

// nearest walks to the first line that is wanted.
func (e excerpt) nearest(at, step, limit int, wanted func(line) bool) int {
	for i := range e.walk(at, step, limit) {
		if wanted(e[i]) {
			return i
		}
	}
	return none
}
