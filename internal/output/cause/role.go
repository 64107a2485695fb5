package cause

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// A role is what a line does in a log, judged from that line alone. The roles
// from complaint on are alarms, and of two alarms in one line the later role wins.
type role uint8

const (
	ordinary   role = iota
	blank           // nothing, or only a rule
	passing         // a test that started, passed or was skipped
	table           // a row of a table, such as one of coverage
	frame           // a step in a stack trace
	source          // a line of quoted code
	comparison      // what was expected or got
	warning
	command   // what a script or a CI service is about to run
	zeroCount // of a word only: the "failed" in "0 failed"

	complaint  // "cannot", "not found"
	mention    // "failed" or "error" within a sentence
	finding    // a remark behind a file, line and column, or a complaint behind a program's name
	exit       // an exit status
	diagnostic // "error:", an exception, a panic
	title      // the verdict on what failed
	totals     // how many failed
)

func (r role) alarms() bool { return r >= complaint }

// weight is how much a line of this role says about a failure, from 0 to 1.
func (r role) weight() float64 {
	return [totals + 1]float64{complaint: 0.4, mention: 0.55, finding: 0.8, exit: 0.45, diagnostic: 1, title: 0.8, totals: 1}[r]
}

// maxJudged is how much of a long line is read for its role and its shape.
const maxJudged = 400

// roleOf judges a line that has no prefix and no indent.
func roleOf(text string) role {
	text = text[:min(len(text), maxJudged)]
	if laidOut := roleByLayout(text); laidOut != ordinary {
		return laidOut
	}
	said := roleByWords(text)
	switch {
	case said == passing || said == warning || said > finding:
		return said
	case isComparison(text):
		return comparison
	case isFinding(text), said.alarms() && isSigned(text):
		return finding
	case strings.Count(text, "|")+strings.Count(text, "│") >= 3:
		return table
	}
	return said
}

// roleByLayout knows the lines whose form decides, whatever words they hold: a
// passing test, a frame and quoted code may all have "error" in them.
func roleByLayout(text string) role {
	first, rest, _ := strings.Cut(text, " ")
	switch first {
	case "ok", "✓", "✔", "√", "✅", "○", "↓", "(pass)", "(skip)":
		return passing
	case "===":
		if scan.HasAnyPrefix(rest, "RUN", "PAUSE", "CONT", "NAME") {
			return passing
		}
	case "not":
		if strings.HasPrefix(rest, "ok") {
			return either(scan.ContainsAny(rest, "# TODO", "# SKIP"), passing, title)
		}
	case "●":
		return either(rest == "Console", passing, title)
	case "✕", "✗", "✖", "✘", "×", "❌", "(fail)":
		return either(roleByWords(rest) == totals, totals, title)
	case "fatal:", "failed:":
		if strings.HasPrefix(rest, "[") && strings.Contains(rest, ansibleArrow) {
			return title
		}
	case "E":
		return either(strings.HasPrefix(rest, " "), diagnostic, ordinary)
	case "at", "File", "from", "-->", "❯", "#", "created":
		if place := placeIn(rest); place.found() && (first != "#" || place.from == 0) || first == "at" && strings.HasSuffix(rest, ")") {
			return frame
		}
	case "$", "##[group]Run":
		return command
	case "raise", "except", "throw", "catch", "if", "def", "return", "|":
		return source
	}
	switch number := scan.Skip(first, 0, scan.IsDigit); {
	case !strings.ContainsFunc(text, isWordRune):
		return either(strings.Contains(text, "^"), source, blank)
	case number > 0 && number < 4 && first[number:] == ")" && rest != "":
		return title
	case first != "" && strings.Trim(first, "_") == "" && strings.HasSuffix(rest, "_"):
		return either(strings.HasPrefix(rest, "coverage"), table, title)
	case isNumberedCode(text):
		return source
	case scan.HasAnyPrefix(text, "##[group]", "##[command]", "[command]"):
		return command
	}
	if place := placeIn(first); place.found() && (rest == "" && place.from == 0 && !strings.HasSuffix(first, ":") || strings.HasPrefix(rest, "+0x")) {
		return frame
	}
	return ordinary
}

// isNumberedCode accepts "12 | code", also behind the mark of the failing line.
func isNumberedCode(text string) bool {
	text = strings.TrimLeft(text, "> ")
	number := scan.Skip(text, 0, scan.IsDigit)
	return number > 0 && scan.HasAnyPrefix(strings.TrimLeft(text[number:], " "), "|", "│")
}

func isComparison(text string) bool {
	text = strings.TrimLeft(text, "# ")
	end := scan.Skip(text, 0, scan.IsLetter)
	switch strings.ToLower(text[:end]) {
	case "expected", "received", "actual", "got", "want", "left", "right", "diff":
		return end == len(text) || text[end] == ':' || text[end] == ' '
	}
	return false
}

// isFinding accepts what compilers and linters print when they name no severity.
func isFinding(text string) bool {
	place := placeIn(text)
	return place.found() && place.column && place.from <= len("e: ") && len(text) > place.to+2 && (text[place.to] == ':' || text[place.to] == ' ')
}

// isSigned accepts "cp: cannot stat", which is how a Unix program reports an error.
func isSigned(text string) bool {
	name, rest, ok := strings.Cut(text, ": ")
	return ok && len(name) > 1 && !scan.IsUpper(name[0]) && strings.Contains(rest, " ") &&
		scan.Skip(name, 0, func(b byte) bool { return isWord(b) || b == '-' || b == '/' || b == '.' }) == len(name)
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
