package cause

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
)

const (
	// minWorth is what a line must be worth to be shown, even if there is room.
	minWorth = 0.12
	// minLeading is the share of the heaviest alarm's weight under which another brings no context along.
	minLeading = 0.3
	// fewAlike is how many look-alike lines are all worth showing. More than that fold into one.
	fewAlike = 4
	// maxBridged is the size up to which a cut between two chosen lines is filled, if room is left.
	maxBridged = 160
)

// A candidate is a line that may be shown.
type candidate struct {
	at    int
	worth float64
	// leads is set on an alarm, which brings its context along.
	leads bool
	// needed is set on context without which an alarm that is shown makes no sense.
	needed bool
	// now is the worth, less for what was shown by the last time that it was looked at.
	now float64
}

// candidates is a heap with the worthiest on top, and the earliest among equals.
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c candidates) Less(i, j int) bool {
	return c[i].now > c[j].now || c[i].now == c[j].now && c[i].at < c[j].at
}
func (c *candidates) Push(x any) { *c = append(*c, x.(candidate)) }
func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

// A choice fills the room with the worthiest lines. Each line shown makes those
// like it worth less, so that one cause does not crowd out another.
type choice struct {
	excerpt
	waiting candidates
	// order lists the chosen lines, the worthiest first.
	order      []int
	shown, led []bool
	// said holds the lines that are shown, and alike counts the different lines of each shape.
	said  map[statement]bool
	alike map[shape]int
	// These count what is shown.
	same, kin map[shape]int
	roles     [totals + 1]int
	// These are the room that is left.
	bytes, lines int
}

// A statement is a line within its block. Runners print a failure again in their summary.
type statement struct{ title, body string }

func (e excerpt) statement(at int) statement {
	if title := e[at].title; title != none {
		return statement{e[title].body, e[at].body}
	}
	return statement{body: e[at].body}
}

// choose returns the lines before e[end] to show within the room, the worthiest first.
func (e excerpt) choose(end, bytes, lines int) []int {
	c := choice{
		excerpt: e, shown: make([]bool, len(e)), led: make([]bool, len(e)), bytes: bytes, lines: lines,
		said: map[statement]bool{}, alike: map[shape]int{}, same: map[shape]int{}, kin: map[shape]int{},
	}
	heaviest := slices.MaxFunc(e, func(a, b line) int { return cmp.Compare(a.weight, b.weight) }).weight
	for i, l := range e {
		c.shown[i] = i >= end
		if l.weight > 0 {
			c.offer(candidate{at: i, worth: l.weight, leads: l.weight >= minLeading*heaviest})
			c.alike[l.same] += either(c.said[e.statement(i)], 0, 1)
			c.said[e.statement(i)] = true
		}
	}
	clear(c.said)
	e.ending(end, func(at int, worth float64) { c.offer(candidate{at: at, worth: worth}) })
	for len(c.waiting) > 0 && c.lines > 0 {
		next := heap.Pop(&c.waiting).(candidate)
		if now := c.worthNow(next); now >= next.now {
			c.take(next)
		} else if next.now = now; now >= minWorth {
			heap.Push(&c.waiting, next)
		}
	}
	c.bridge()
	return c.order
}

func (c *choice) offer(next candidate) {
	if next.now = next.worth; next.at != none && next.now >= minWorth && (next.needed || !c.excerpt[next.at].givesWay()) {
		heap.Push(&c.waiting, next)
	}
}

// worthNow discounts a candidate for the lines like it that are shown.
func (c *choice) worthNow(next candidate) float64 {
	l, shown := c.excerpt[next.at], c.shown[next.at]
	switch {
	case shown && (!next.leads || c.led[next.at]):
		return 0
	case next.needed:
		return next.worth
	case !shown && c.said[c.statement(next.at)]:
		return 0
	case l.weight == 0:
		return next.worth * math.Pow(0.85, float64(c.same[l.same]))
	}
	// A line that is shown already, as the context of another, must not count against itself.
	itself := either(shown && c.said[c.statement(next.at)], 1, 0)
	less := func(factor float64, times int) float64 { return math.Pow(factor, float64(max(0, times-itself))) }
	same := c.same[l.same]
	worth := next.worth * less(either(c.alike[l.same] > fewAlike, 0.05, 0.9), same) * less(0.7, c.kin[l.kin]-same+itself)
	if next.leads && !l.message {
		worth *= less(either(l.role == totals, 0.8, 0.92), c.roles[l.role])
	}
	return worth
}

func (c *choice) take(next candidate) {
	if !c.shown[next.at] && !c.show(next.at) {
		return
	}
	if next.leads || next.needed && c.excerpt[next.at].role == title {
		c.led[next.at] = true
		c.context(next.at, func(at int, share float64) {
			c.offer(candidate{at: at, worth: next.now * share, needed: share == needed})
		})
	}
}

// show reports whether there was room for the line.
func (c *choice) show(at int) bool {
	bytes, lines := c.cost(at)
	if bytes > c.bytes || lines > c.lines {
		return false
	}
	c.bytes, c.lines = c.bytes-bytes, c.lines-lines
	c.shown[at], c.order = true, append(c.order, at)
	l := c.excerpt[at]
	c.said[c.statement(at)] = true
	c.same[l.same]++
	c.kin[l.kin]++
	c.roles[l.role]++
	return true
}

// bridge fills short cuts, which are harder to read than the lines that they leave out.
func (c *choice) bridge() {
	previous, bytes := none, 0
	for i, l := range c.excerpt {
		if l.afterGap || l.role == passing || bytes > maxBridged {
			previous = none
		}
		if !c.shown[i] {
			bytes += len(l.brief)
			continue
		}
		for at := previous + 1; previous != none && at < i; at++ {
			if c.excerpt[at].body != "" {
				c.show(at)
			}
		}
		previous, bytes = i, 0
	}
}

// cost estimates the room that a line takes, with the mark of the cut that it adds or closes.
func (c *choice) cost(at int) (bytes, lines int) {
	marks := 1
	for _, step := range []int{-1, 1} {
		if i := c.nearest(at, step, fewAlike, func(l line) bool { return l.body != "" }); i != none && c.shown[i] {
			marks--
		}
	}
	return len(c.excerpt[at].shortened()) + 1 + marks*(len(cutMark)+1), 1 + marks
}
