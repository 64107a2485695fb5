package cause

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/internal/plumbing/scan"
)

const (
	ellipsis = "…"
	// spelledEscape is how the GitHub CLI prints the escape character of a colour code.
	spelledEscape = "^["
	// usualLines is more than an excerpt has, unless most of its lines are blank.
	usualLines = 8 << 10
	// none is the index of no line.
	none = -1
)

// A line is one masked line of an excerpt, and what is known about it.
type line struct {
	text string
	// brief is the text without its time stamp, and body is that without a runner's prefix and the indent.
	brief, body string
	indent      int
	// afterGap is set if output that is not in the excerpt comes just before.
	afterGap bool
	role     role
	shapes
	// ownPlace is set if the line names a file and a line outside of libraries.
	ownPlace bool
	// flagged is set if a tool has put its label of an error before the line, as npm and Maven do before each line of a report.
	flagged bool
	// routine is set on a line among many like it, such as progress.
	routine bool

	// title is the line that says what failed, if this one is part of a failure's block.
	title int
	// weight is how likely this line is to be the cause. It is 0 for most.
	weight float64
	// message is set on the line that best says why its block failed, and clear if it is more than a guess.
	message, clear bool
	// survived is set if the output says that the job went on after this line.
	survived bool
}

// An excerpt is the parts of a log that may hold the cause, and its end.
type excerpt []line

// minLongTable is the number of rows and rules from which a table gives way.
const minLongTable = 12

// Lines are routine if minRun of them in a row each have minRoutine of their kin.
const minRoutine, minRun = 8, 4

// parse splits masked parts of a log into lines, and gives each its role.
func parse(parts []string, whole bool, m *secret.Masker) excerpt {
	count := 0
	for _, part := range parts {
		count += strings.Count(part, "\n") + 1
	}
	e := make(excerpt, 0, min(count, usualLines))
	for i, part := range parts {
		afterGap, blanks := i > 0 || !whole, 0
		for text := range strings.Lines(part) {
			text = strings.TrimRight(text, " \t\n")
			if blanks = either(text == "", blanks+1, 0); blanks > terminal.MaxBlankLines {
				continue
			}
			l := line{text: text, brief: text, afterGap: afterGap, title: none}
			if plain := withoutColour(text, spelledEscape); plain != text {
				// The codes may have hidden a secret from the first masking.
				l.brief = m.Mask(plain)
			}
			if l.body = withoutStamp(l.brief); l.body != l.brief {
				l.brief = either(l.body == "", "", ellipsis+" "+l.body)
			}
			e, afterGap = append(e, l), false
		}
	}
	prefixes := runnerPrefixes(e)
	for i := range e {
		e[i].judge(prefixes)
	}
	e.keepShortTables()
	e.findRoutine()
	return e
}

// keepShortTables makes ordinary lines of a table too short to crowd anything out, as it may be one of errors.
func (e excerpt) keepShortTables() {
	for from := 0; from < len(e); from++ {
		to := from
		for to < len(e) && (e[to].role == table || e[to].isRule()) {
			to++
		}
		for i := from; i < to && to-from < minLongTable; i++ {
			e[i].role = either(e[i].role == table, ordinary, blank)
		}
		from = to
	}
}

// findRoutine marks the runs of lines in which each is of a frequent kin.
func (e excerpt) findRoutine() {
	kin := map[shape]int{}
	for _, l := range e {
		kin[l.kin]++
	}
	run := 0
	for i, l := range e {
		if l.role == blank || l.role == frame || l.role == source || l.role > mention || kin[l.kin] < minRoutine {
			run = 0
		} else if run++; run >= minRun {
			for j := range minRun {
				e[i-j].routine = true
			}
		}
	}
}

func (l *line) judge(prefixes map[string]bool) {
	name, rest := prefixOf(l.body)
	level := ordinary
	if prefixes[name] {
		l.body, level, l.flagged = rest, roleByWords(name), name == mavenLabel
	}
	if rest, ok := withoutErrorLabel(l.body); ok {
		l.body, level, l.flagged = rest, mention, true
	}
	l.body = withoutBox(l.body)
	l.indent = scan.Skip(l.body, 0, scan.IsSpace)
	l.body = l.body[l.indent:]
	l.role, l.shapes = roleOf(l.body), shapesOf(l.body)
	l.ownPlace = placeIn(l.body).found() && !isForeign(l.body)
	// A prefix such as [ERROR] is on a footer as well, so it counts only where the line names a place.
	if level.alarms() && l.ownPlace && l.role != frame {
		l.role = max(l.role, finding)
	}
	if level == warning && l.role != totals {
		l.role = warning
	}
}

// givesWay reports that the line is never worth room for its own sake.
func (l line) givesWay() bool {
	return l.role == blank || l.role == passing || l.role == table || l.role == frame && !l.ownPlace
}

func (e excerpt) hasGap() bool {
	return slices.ContainsFunc(e, func(l line) bool { return l.afterGap })
}

func (l line) standsOut() bool { return !l.givesWay() && !l.routine }
