package cause

import "strings"

const (
	// maxBlock is how many lines may belong to one title.
	maxBlock = 300
	// maxLeadIn is how many lines may belong to a title that follows them.
	maxLeadIn = 60
	// maxToVerdict is how far behind a line the verdict of its test is looked for.
	maxToVerdict = 12
)

// findBlocks gives each title its block: the lines that say why that thing failed.
func (e excerpt) findBlocks() {
	e.judgeByNeighbours()
	e.judgeFlagged()
	e.judgeTracebacks()
	e.findSurvived()
	for i := range e {
		if e[i].role != title || e[i].survived {
			continue
		}
		e[i].title = i
		from, to, message, weight := e.blockOf(i)
		for j := from; j < to; j++ {
			e[j].title = i
		}
		if weight > 0 {
			e[message].message, e[message].clear, e[message].weight = true, weight >= finding.weight(), weight
			// Two messages have one cause only if the lines that complete them agree as well.
			e[message].same = shapesOf(e.messageAt(message)).same
		}
	}
}

// blockOf returns the block e[from:to] of a title, and its message, whose weight is 0 if there is none.
func (e excerpt) blockOf(at int) (from, to, message int, weight float64) {
	if _, ok := e.ansibleMessage(at); ok {
		return at, at, at, 1
	}
	// Most runners print the title first. One that prints it last has nothing to say after it.
	start, from, to := e.blockEdge(at, -1, maxLeadIn), at+1, e.blockEdge(at, 1, maxBlock)+1
	if strings.HasPrefix(e[at].body, "--- FAIL") {
		if message, weight := e.goMessageIn(from, to); weight > 0 {
			return from, to, message, weight
		}
		if message, weight := e.goMessageIn(start, at); weight > 0 && e[message].title == none {
			return start, at, message, weight
		}
		if hasSubtests := from < len(e) && e[from].role == title && e[from].indent > e[at].indent; hasSubtests {
			return at, at, at, 0
		}
	}
	message, weight = e.messageIn(from, to)
	if e.isVerdictAfter(at) || weight == 0 {
		if before, w := e.messageIn(start, at); w >= finding.weight() && (e[before].title == none || weight == 0 && e.isVerdictAfter(at)) {
			return start, at, before, w
		}
	}
	return from, to, message, weight
}

// goMessageIn returns a Go test's panic or its last report. The other lines among these may come from any test, even one that passed.
func (e excerpt) goMessageIn(from, to int) (best int, weight float64) {
	for i := from; i < to; i++ {
		if strings.HasPrefix(e[i].body, "panic: ") {
			return i, 1
		}
		if name, _, ok := strings.Cut(e[i].body, "_test.go:"); ok && e[i].indent > 0 && e[i].role != frame && !strings.ContainsAny(name, " \t") {
			end := i + 1
			for end < to && e[end].indent > e[i].indent {
				end++
			}
			best, _ = e.messageIn(i, end)
			best, weight = max(best, i), 1
		}
	}
	return best, weight
}

// isVerdictAfter reports that a title ends with how long its test took, which is known only afterwards.
func (e excerpt) isVerdictAfter(i int) bool {
	body := strings.TrimRight(e[i].body, ")]")
	return len(body) < len(e[i].body) && strings.HasSuffix(body, "s")
}

// blockEdge walks from a title in the direction of step, and returns the last line of its block.
func (e excerpt) blockEdge(at, step, limit int) int {
	for range limit {
		next := at + step
		if next < 0 || next == len(e) || e[max(at, next)].afterGap {
			break
		}
		if r := e[next].role; r == passing || r == title || r == totals || r == command || r == table {
			break
		}
		at = next
	}
	return at
}

// messageIn returns the line of e[from:to] that best says why, and its weight, which is 0 if there is none.
func (e excerpt) messageIn(from, to int) (best int, weight float64) {
	said := 0
	for i := from; i < to; i++ {
		l, w := e[i], 0.0
		if l.role == blank || l.survived {
			continue
		}
		said++
		switch place := placeIn(l.body); {
		case said == 1 && i > 0 && e[i-1].role == title && placeIn(e[i-1].body).found() && strings.HasSuffix(e[i-1].body, ":"):
			// A title such as "panicked at a.rs:1:2:" introduces its message.
			w = 1
		case l.role == diagnostic || l.role == finding:
			w = l.role.weight()
		case l.ownPlace && l.role != frame && l.role != warning && place.from == 0 && len(l.body) > place.to+2:
			// Of the lines that a test logs, the last is the one that fails it.
			w = 0.9 + float64(i-from)/1e6
		case l.role == comparison && said < maxToVerdict:
			w = 0.85
		case l.role == mention && said < maxToVerdict:
			w = 0.7
		case said == 1 && !l.routine && (l.role == ordinary || l.role == complaint):
			w = 0.6
		}
		if w > weight {
			best, weight = i, w
		}
	}
	return best, weight
}
