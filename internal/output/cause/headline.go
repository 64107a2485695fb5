package cause

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	maxName = 60
	// minHeadline is the weight under which a line is too doubtful to be called the cause.
	minHeadline = 0.3
)

// measures are what a title has in brackets, such as a time or a count.
var measures = regexp.MustCompile(`(^| )[(\[] *\d[^)\]]*[)\]]|\.{3,}`)

// headline gives the likeliest cause in one line: what failed, and its message.
func (e excerpt) headline() string {
	best := e.likeliest()
	if best == none {
		return ""
	}
	text := e.messageAt(best)
	if root := e.rootOf(best); root != none && e[root].body != e[best].body {
		text += " (caused by " + strings.TrimPrefix(e.messageAt(root), causedBy+" ") + ")"
	}
	if at := e[best].title; at != none && at != best {
		if name := e.nameAt(at); name != "" && !strings.Contains(text, name) && !strings.HasSuffix(name, "BUILD FAILURE") {
			// A sentence is known by its start, and a path by its end.
			text = either(strings.Contains(name, " "), terminal.Start, terminal.End)(name, maxName) + ": " + text
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

// likeliest returns the line that best says why the job failed, or none.
func (e excerpt) likeliest() int {
	lastSaid := e.lastSaid()
	weights := make([]float64, len(e))
	for i, l := range e {
		switch {
		case l.survived:
		case l.weight == 0 || l.message:
			weights[i] = l.weight
		case l.role == title:
			// This says what failed, but not why.
			weights[i] = l.weight / 2
		case l.role == totals:
			// A count says neither, so any other line comes first.
			weights[i] = min(l.weight/2, minHeadline)
		case l.role == exit || !strings.Contains(l.body, " "):
		case l.role >= finding || i >= lastSaid && !l.routine:
			// The weaker alarms are in many a harmless line, so they count only as last words.
			weights[i] = l.weight
		}
	}
	top := slices.Max(weights)
	if top < minHeadline {
		last := len(e) - 1
		for last > 0 && e[last].role == exit {
			last--
		}
		return either(isFromProgram(e[last].body) && !e[last].survived, last, none)
	}
	best := slices.Index(weights, top)
	// What follows a first error is often only its consequence, unless the job went on with its work in between.
	for i := best - 1; i >= 0 && (e[best].message || !e[i].routine && !e[i+1].afterGap && e[i].body != pythonTraceback); i-- {
		if l := e[i]; weights[i] >= 0.85*top && l.message == e[best].message && (l.message || l.role != title && l.role != totals) {
			best = i
		}
	}
	return best
}

// isFromProgram accepts "/usr/bin/python3: No module named x" and "deploy.sh: line 2: X: unbound variable", which have no word of alarm.
func isFromProgram(text string) bool {
	return isSigned(text) && (text[0] == '/' || strings.Contains(text, ": line "))
}

// nameAt returns the name in a title: what is left without the verdict, the marks, the numbers and the time.
func (e excerpt) nameAt(at int) string {
	text := e[at].body
	if next := at + 1; next < len(e) && e[next].title == at && e[next].role == ordinary && strings.HasSuffix(e[next].body, ":") {
		text = e[next].body
	}
	if _, thread, ok := strings.Cut(text, "thread '"); ok {
		name, _, _ := strings.Cut(thread, "'")
		return name
	}
	var words []string
	for token := range strings.FieldsSeq(measures.ReplaceAllString(text, " ")) {
		bare := strings.Trim(token, ":!")
		switch call := strings.IndexByte(token, '('); {
		case call > 0:
			return strings.Join(append(words, token[:call]), " ")
		case len(words) > 0 && strings.ContainsAny(token[:1], "([<-"):
			return strings.Join(words, " ")
		case token == "(fail)", strings.Trim(bare, "0123456789)") == "" || len(words) == 0 && !strings.ContainsFunc(bare, isWordRune):
		case roleByWords(strings.ToUpper(bare)) == title && len(words) == 0, slices.Contains([]string{"FAILED", "Failed", "ERROR"}, bare),
			len(words) == 0 && (bare == "not" || bare == "ok"):
		default:
			words = append(words, bare)
		}
	}
	return strings.TrimRight(strings.Join(words, " "), " _")
}
