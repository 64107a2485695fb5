package cause

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

const (
	causedBy = "Caused by:"
	// ansibleArrow stands between a failed host and its result.
	ansibleArrow = " => "
	// maxCompleting is how many lines after a message may complete it.
	maxCompleting = 5
	// A line of a length between these two may have been wrapped.
	minWrapped, maxWrapped = 60, 80
)

// messageAt joins a message with the lines that complete it, and drops what only says that it is an error.
func (e excerpt) messageAt(at int) string {
	text := strings.TrimPrefix(strings.TrimPrefix(e[at].body, "E  "), "##[error]")
	if message, ok := e.ansibleMessage(at); ok {
		return message
	}
	if detail := e.terraformDetail(at); detail != "" {
		return text + ": " + detail
	}
	if place := placeIn(text); place.found() && place.from == 0 {
		text = text[strings.LastIndexByte(text[:place.to], '/')+1:]
	}
	open := scan.HasAnySuffix(text, ":", ": |-")
	for i := at + 1; i < min(len(e), at+1+maxCompleting); i++ {
		l := e[i]
		wrapped := (i > at+1 || l.flagged) && e.isWrapped(i)
		switch {
		case l.role == blank:
		case l.afterGap || l.role != comparison && (!open || l.givesWay()) && !wrapped:
			return text
		default:
			text, open = text+" "+l.body, strings.HasSuffix(l.body, ":")
		}
	}
	return text
}

// isWrapped reports that a line goes on with the sentence of the line above it.
func (e excerpt) isWrapped(at int) bool {
	above, l := e[at-1], e[at]
	return len(above.body) >= minWrapped && len(above.body) <= maxWrapped && !strings.HasSuffix(above.body, ".") &&
		l.indent == above.indent && l.flagged == above.flagged && (l.flagged || l.indent > 0) && (l.role == ordinary || l.role == complaint)
}

// ansibleMessage reads the result in `fatal: [web1]: FAILED! => {"msg": …}`.
func (e excerpt) ansibleMessage(at int) (message string, ok bool) {
	host, result, ok := strings.Cut(e[at].body, ansibleArrow)
	if !ok || e[at].role != title {
		return "", false
	}
	if result == "{" {
		for i := range e.walk(at, 1, maxLeadIn) {
			result += e[i].body
		}
	}
	var fields struct{ Msg, Stderr string }
	if json.NewDecoder(strings.NewReader(result)).Decode(&fields) != nil || fields.Msg+fields.Stderr == "" {
		return "", false
	}
	// For a command, msg says only that its exit code was not 0.
	return strings.TrimSuffix(host, ": FAILED!") + ": " + cmp.Or(fields.Stderr, fields.Msg), true
}

// terraformDetail returns the paragraph that gives the reason for a Terraform error. It follows the indented place and code.
func (e excerpt) terraformDetail(at int) string {
	if !strings.HasPrefix(e[at].body, "Error: ") || at+2 >= len(e) || e[at+1].body != "" || !scan.HasAnyPrefix(e[at+2].body, "on ", "with ") {
		return ""
	}
	var paragraph []string
	for i := range e.walk(at, 1, maxLeadIn) {
		switch l := e[i]; {
		case len(paragraph) == 0 && (l.body == "" || l.indent > 0):
		case l.role == blank || scan.HasAnyPrefix(l.body, "Error: ", "Warning: "):
			return strings.Join(paragraph, " ")
		default:
			paragraph = append(paragraph, l.body)
		}
	}
	return strings.Join(paragraph, " ")
}

// rootOf returns the first error of the chain that ended in a message, or none. Python prints that above it, and Java and Rust below.
func (e excerpt) rootOf(at int) int {
	root := none
	for i := range e.walk(at, 1, maxBlock) {
		if l := e[i]; strings.HasPrefix(l.body, causedBy) {
			root = i
		} else if l.role != blank && l.indent <= e[at].indent {
			break
		}
	}
	if root != none {
		return root
	}
	// Each traceback ends in one exception, so an exception that no sentence links to this one ends the chain.
	linked := false
	for i := range e.walk(at, -1, maxBlock) {
		switch l := e[i]; {
		case l.role == title || strings.HasPrefix(l.body, pythonHandling):
			return root
		case strings.HasPrefix(l.body, pythonRaisedFrom):
			linked = true
		case l.role != diagnostic || placeIn(l.body).found() || l.indent > e[at].indent:
		case !linked:
			return root
		default:
			root, linked = i, false
		}
	}
	return root
}
