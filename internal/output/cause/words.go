package cause

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// A word is a run of letters, digits and underscores, with the text around it.
type word struct{ before, text, after string }

// roleByWords judges a line by how its words of alarm are used, wherever they
// stand. So it needs to know neither the runner nor what is put before each line.
func roleByWords(text string) role {
	said, noneFailed := ordinary, false
	for from := 0; from < len(text); {
		to := scan.Skip(text, from, isWord)
		if to == from {
			from++
			continue
		}
		switch r := (word{text[:from], text[from:to], text[to:]}).role(); {
		case r == zeroCount:
			noneFailed = true
		case r == passing && said < diagnostic:
			return passing
		case r == warning && said < diagnostic && !strings.HasSuffix(text, "DATA RACE"):
			return warning
		case r == exit && said < title && endsWithStatus(text[to:]):
			// "ERROR: script returned exit code 1" says no more than the status does.
			return exit
		case r.alarms():
			said = max(said, r)
		}
		from = to
	}
	return either(noneFailed && said < finding, passing, said)
}

func (w word) role() role {
	if len(w.text) < 2 || !scan.IsLetter(w.text[0]) {
		return ordinary
	}
	if w.namesException() {
		return either(w.after == "" || w.after[0] == ':' && !w.continues() || strings.HasPrefix(w.after, " [") ||
			w.after == ")" && strings.HasSuffix(w.before, " ("), diagnostic, ordinary)
	}
	var buffer [12]byte
	if len(w.text) > len(buffer) || w.embedded() {
		return either(strings.HasPrefix(w.text, "ERR_"), mention, ordinary)
	}
	for i := range len(w.text) {
		buffer[i] = w.text[i] | 0x20
	}
	shouted := scan.IsUpper(w.text[1])
	switch string(buffer[:len(w.text)]) {
	case "pass", "passed", "skip", "skipped", "xfail", "xpass", "success", "ok":
		return either(shouted || w.endsLeader(), passing, ordinary)
	case "warning", "warn", "note":
		return either(w.labels() || shouted, warning, ordinary)
	case "fail", "failed", "failing", "failure", "failures":
		return w.counted(either(shouted || w.endsLeader() || w.alone(), title, mention))
	case "error", "errors", "err":
		return w.counted(w.errorRole(shouted))
	case "fatal", "panic", "exception":
		if scan.HasAnySuffix(w.before, "above ", "following ", "another ") {
			// Python's sentence between two tracebacks is no error.
			return ordinary
		}
		return either(w.labels() || shouted || scan.HasAnyPrefix(w.after, " in thread", " error"), diagnostic, mention)
	case "panicked":
		return either(strings.HasSuffix(w.after, ":"), title, diagnostic)
	case "race":
		return either(strings.HasSuffix(w.before, "DATA "), diagnostic, ordinary)
	case "fault":
		return either(strings.HasSuffix(w.before, "egmentation "), diagnostic, ordinary)
	case "traceback", "assertion", "aborted", "killed", "crashed":
		return mention
	case "exit", "exited", "exiting":
		return either(w.givesStatus(), exit, ordinary)
	case "rejected":
		return either(strings.HasPrefix(w.after, "]"), diagnostic, ordinary)
	case "stop":
		return either(w.after == "." && strings.Contains(w.before, ": *** "), diagnostic, ordinary)
	case "undefined":
		return either(scan.HasAnyPrefix(w.after, " reference", " symbol"), diagnostic, complaint)
	case "cannot", "unable", "denied", "refused", "forbidden", "unresolved", "unexpected", "invalid":
		return complaint
	case "can", "couldn":
		return either(strings.HasPrefix(w.after, "'t"), complaint, ordinary)
	case "conflict":
		return either(shouted && w.before == "", diagnostic, complaint)
	case "not":
		return either(scan.HasAnyPrefix(w.after, " found", " exist", " permitted", " allowed", " accessible", " supported") || scan.HasAnySuffix(w.before, "ould "), complaint, ordinary)
	case "no":
		return either(scan.HasAnyPrefix(w.after, " such", " space"), complaint, ordinary)
	case "timed":
		return either(strings.HasPrefix(w.after, " out"), mention, ordinary)
	}
	return ordinary
}

func (w word) errorRole(shouted bool) role {
	switch {
	case strings.Contains(w.before, "*** ["):
		return exit
	case shouted && (strings.HasSuffix(w.before, "<<< ") || strings.HasSuffix(w.before, "... ") && w.after == ""), w.alone():
		return title
	case strings.HasSuffix(w.before, "##["):
		return diagnostic
	case w.labels() && !strings.HasSuffix(w.text, "s"), w.before == "CMake ":
		return diagnostic
	}
	return mention
}

// namesException accepts ValueError and IOException, but not a test that is named after one.
func (w word) namesException() bool {
	n := len(w.text)
	return (n > len("Error") && strings.HasSuffix(w.text, "Error") || n > len("Exception") && strings.HasSuffix(w.text, "Exception")) &&
		scan.IsUpper(w.text[0]) && !strings.HasPrefix(w.text, "Test") && !strings.HasSuffix(w.before, "/")
}

// embedded reports that the word is part of a path, a flag, or a name or a string in code.
func (w word) embedded() bool {
	if scan.HasAnySuffix(w.before, `("`, "('") {
		return true
	}
	if n := len(w.before); n > 0 {
		if b := w.before[n-1]; b == '/' || b == '\\' || b == '-' || n > 1 && (b == '.' && isWord(w.before[n-2]) || b == ':' && w.before[n-2] == ':') {
			return true
		}
	}
	return w.continues()
}

func (w word) continues() bool {
	if w.after == "" {
		return false
	}
	b := w.after[0]
	return b == '/' || b == '\\' || b == '-' || b == '(' && !strings.HasPrefix(w.after, "(s)") || len(w.after) > 1 && (b == '.' && isWord(w.after[1]) || b == ':' && w.after[1] == ':')
}

// labels reports that the word is the severity of what follows: "error:", "error[E0308]", "error TS2322:".
func (w word) labels() bool {
	if scan.HasAnyPrefix(w.after, ":", "[", "!", " [ERR_") || strings.HasPrefix(w.after, "  ") && strings.HasSuffix(w.before, "  ") {
		return true
	}
	code := scan.Skip(w.after, 1, scan.IsUpper)
	end := scan.Skip(w.after, code, scan.IsDigit)
	return code > 1 && end > code && strings.HasPrefix(w.after[end:], ":")
}

// endsLeader accepts the verdict in "name ... ok" and "name......Failed".
func (w word) endsLeader() bool { return scan.HasAnySuffix(w.before, "... ", "...") }

// alone accepts a heading such as "Failure:".
func (w word) alone() bool { return w.before == "" && w.after == ":" }

// counted gives totals for "3 failed," and "Failures: 3", zeroCount for a count
// of none, and otherwise the role that the word has without a count.
func (w word) counted(otherwise role) role {
	if count, ok := w.count(); ok {
		return either(strings.Trim(count, "0") == "", zeroCount, totals)
	}
	return otherwise
}

func (w word) count() (digits string, ok bool) {
	if after := strings.TrimLeft(w.after, ":= "); len(after) < len(w.after) && (strings.HasSuffix(w.text, "s") || w.text[0]|0x20 == 'f') {
		if end := scan.Skip(after, 0, scan.IsDigit); end > 0 && endsClause(after[end:]) {
			return after[:end], true
		}
	}
	if !endsClause(w.after) {
		return "", false
	}
	// The count may be one word away, as in "3 tests failed".
	before := w.before
	for range 2 {
		rest, spaced := strings.CutSuffix(before, " ")
		if from := scan.SkipBack(rest, len(rest), scan.IsDigit); spaced && from < len(rest) && (from == 0 || strings.IndexByte(" (\t", rest[from-1]) >= 0) {
			return rest[from:], true
		}
		before = rest[:scan.SkipBack(rest, len(rest), scan.IsLetter)]
	}
	return "", false
}

func endsClause(rest string) bool {
	return rest == "" || rest == "." || scan.HasAnyPrefix(rest, ",", ";", ")", "  ", " |", " (", " =", " in ", " out of ", " generated")
}

func endsWithStatus(afterExit string) bool { return len(afterExit) <= len(" with status 255.") }

// givesStatus accepts "exit code 2", "exited with status 1" and "returned 1 exit status", but no status of 0.
func (w word) givesStatus() bool {
	if w.after == " status" {
		return strings.HasSuffix(strings.TrimRight(w.before, "123456789 "), "returned")
	}
	rest := strings.TrimPrefix(w.after, " with")
	if !scan.HasAnyPrefix(rest, " code", " status") {
		return false
	}
	rest = strings.TrimLeft(rest[scan.Skip(rest, 1, scan.IsLetter):], ": ")
	return rest != "" && '1' <= rest[0] && rest[0] <= '9'
}
