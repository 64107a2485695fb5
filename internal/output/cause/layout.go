package cause

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	cutMark = "[…]"
	// maxLines bounds a tail of very short lines.
	maxLines = 100
	// The true end is the last endLines lines, as far as they fit in a third of the room.
	endLines, endShare = 3, 3
	// maxLine bounds a line above the true end, and the cause.
	maxLine = 400
)

// shortened is the line as it is shown above the true end.
func (l line) shortened() string { return withoutMiddle(l.brief) }

// withoutMiddle fits a line into maxLine. A long error begins with what failed, and ends with the reason.
func withoutMiddle(text string) string {
	if len(text) <= maxLine {
		return text
	}
	return terminal.Start(text, maxLine*3/5) + strings.TrimPrefix(terminal.End(text, maxLine*2/5), ellipsis)
}

// trueEnd returns the first of the lines that are always shown, and their text.
func (e excerpt) trueEnd(room int) (from int, text string) {
	from = len(e) - 1
	text = terminal.End(e[from].text, room/2)
	for lines := 1; from > 0 && !e[from].afterGap && lines < endLines && len(text)+len(e[from-1].text) < room/endShare; {
		from--
		text = e[from].text + "\n" + text
		lines += either(e[from].text == "", 0, 1)
	}
	return from, text
}

// A layout writes the chosen lines in the log's order, and marks each cut.
type layout struct {
	excerpt
	room, end int
	endText   string
	// note is a first line that says what was not searched.
	note string
}

// fit leaves out the least worthy lines until the tail is within its limits.
func (p layout) fit(order []int) string {
	for ; ; order = order[:len(order)-1] {
		if lines := p.write(order); len(order) == 0 || size(lines) <= p.room && len(lines)+strings.Count(p.endText, "\n") <= maxLines {
			return strings.Join(lines, "\n")
		}
	}
}

func size(lines []string) int {
	total := len(lines) - 1
	for _, text := range lines {
		total += len(text)
	}
	return total
}

func (p layout) write(order []int) []string {
	shown := append(slices.Sorted(slices.Values(order)), p.end)
	hidden := p.hiddenAlike(shown)
	var lines []string
	if p.note != "" {
		lines = append(lines, p.note)
	}
	// The last cut gets the same mark as in a plain tail.
	lastCut, previous, counted := none, none, false
	for k, i := range shown {
		switch between := p.excerpt[previous+1 : i]; {
		case p.excerpt[i].afterGap || slices.ContainsFunc(between, func(l line) bool { return l.afterGap || l.body != "" }):
			if lastCut = none; !counted {
				lastCut, lines = len(lines), append(lines, cutMark)
			}
		case len(between) > 0 && previous != none:
			lines = append(lines, "")
		}
		if i == p.end {
			break
		}
		l := p.excerpt[i]
		lines, previous, counted = append(lines, l.shortened()), i, false
		gap := p.excerpt[i+1 : shown[k+1]]
		// Only lines of the excerpt are counted, so the count is exact only if searched has no gap.
		more, searched := 0, p.excerpt
		switch {
		case l.message || l.weight > 0 && l.title == none:
			more = hidden[l.same]
			delete(hidden, l.same)
		case l.routine:
			searched = p.excerpt[i+1 : shown[k+1]+1]
			for _, next := range gap {
				more += either(next.same == l.same, 1, 0)
			}
		}
		if more > 1 {
			// Where the lines that are counted are the ones that are cut, the count is mark enough.
			counted = len(gap) > 0 && gap[0].same == l.same && gap[len(gap)-1].same == l.same
			lines = append(lines, fmt.Sprintf("[… %s%d more like this …]", either(searched.hasGap(), "at least ", ""), more))
		}
	}
	if lastCut != none {
		lines[lastCut] = terminal.Omitted
	}
	return append(lines, p.endText)
}

// hiddenAlike counts, for the shape of each line that is shown, the lines of that shape that are not.
func (p layout) hiddenAlike(shown []int) map[shape]int {
	hidden := map[shape]int{}
	for _, i := range shown[:len(shown)-1] {
		hidden[p.excerpt[i].same]--
	}
	for i := range p.end {
		if n, ok := hidden[p.excerpt[i].same]; ok && p.excerpt[i].role != blank {
			hidden[p.excerpt[i].same] = n + 1
		}
	}
	return hidden
}
