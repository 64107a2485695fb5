package cause

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

const (
	// maxStampAt is how far into a line a time stamp may be, behind the names of a job and its step.
	maxStampAt = 200
	maxPrefix  = 60
	// minPrefixed is how many lines must share a prefix before it is taken for one.
	minPrefixed = 6
)

// withoutStamp drops the time that a CI service or a logger puts before each line.
func withoutStamp(text string) string {
	if rest, ok := cutStamp(text); ok {
		return rest
	}
	// "gh run view --log" puts two fields before it.
	if _, rest, ok := strings.Cut(text[:min(len(text), maxStampAt)], "\t"); ok {
		if step := strings.IndexByte(rest, '\t'); step >= 0 {
			if rest, ok := cutStamp(text[strings.IndexByte(text, '\t')+step+2:]); ok {
				return rest
			}
		}
	}
	return text
}

func cutStamp(text string) (rest string, ok bool) {
	inStamp := func(b byte) bool { return scan.IsDigit(b) || strings.IndexByte("-/:.,+TZ", b) >= 0 }
	from := either(strings.HasPrefix(text, "["), 1, 0)
	to := scan.Skip(text, from, inStamp)
	if isDate := to-from == len("2006-01-02") && to < len(text) && text[to] == ' '; isDate {
		to = scan.Skip(text, to+1, inStamp)
	}
	if to-from < len("15:04:05") || strings.Count(text[from:to], ":") < 2 || !scan.IsDigit(text[from]) {
		return text, false
	}
	rest = text[to:]
	if from > 0 {
		rest = strings.TrimPrefix(rest, "]")
	}
	if rest == "" {
		return "", true
	}
	return strings.CutPrefix(rest, " ")
}

// prefixOf returns what a runner of other programs may have put before a line:
// "web-1 | ", "app:test: ", "[INFO] ", or the step and the seconds of "#12 0.53 ".
func prefixOf(text string) (name, rest string) {
	if step := scan.Skip(text, 1, scan.IsDigit); step > 1 && text[0] == '#' {
		if to := scan.Skip(text, step+1, func(b byte) bool { return scan.IsDigit(b) || b == '.' }); to > step+1 {
			return "#", strings.TrimPrefix(text[to:], " ")
		}
	}
	if text == "" || scan.IsSpace(text[0]) {
		return "", text
	}
	for i := 1; i < min(len(text), maxPrefix); i++ {
		if b := text[i]; (b == ':' || b == '|' || b == ']') && (i+1 == len(text) || text[i+1] == ' ') {
			return text[:i+1], text[min(i+2, len(text)):]
		}
	}
	return "", text
}

const mavenLabel = "[ERROR]"

// withoutErrorLabel drops the label that Ansible puts before a report, and that Maven and npm put before each of its lines.
func withoutErrorLabel(text string) (rest string, ok bool) {
	for _, label := range []string{mavenLabel, "[ERROR]:", "npm error", "npm ERR!"} {
		if rest, ok := strings.CutPrefix(text, label); ok && (rest == "" || rest[0] == ' ') {
			return strings.TrimPrefix(rest, " "), true
		}
	}
	return text, false
}

// withoutBox drops the left side of the box that Terraform draws around an error. A row of a table keeps it.
func withoutBox(text string) string {
	if rest, ok := strings.CutPrefix(text, "│"); ok && !strings.HasSuffix(rest, "│") {
		return strings.TrimPrefix(rest, " ")
	}
	return text
}

// runnerPrefixes tells a runner's prefix from a label such as "error:". A runner
// also puts its prefix before blank and indented lines, and before most lines around.
func runnerPrefixes(lines []line) map[string]bool {
	type use struct{ lines, bare, inRow int }
	uses, previous := map[string]use{}, ""
	for _, l := range lines {
		name, rest := prefixOf(l.body)
		if name != "" {
			u := uses[name]
			u.lines++
			u.bare += either(rest == "" || scan.IsSpace(rest[0]), 1, 0)
			u.inRow += either(name == previous, 1, 0)
			uses[name] = u
		}
		previous = name
	}
	prefixes := map[string]bool{}
	for name, u := range uses {
		if u.lines >= minPrefixed && (u.bare > 0 || strings.HasSuffix(name, " |") || name[0] == '[' && 10*u.lines > 9*len(lines)) && u.bare < u.lines && 4*u.inRow >= u.lines && !placeIn(name).found() {
			prefixes[name] = true
		}
	}
	return prefixes
}

// withoutColour drops the sequences that start with the given escape and "[".
func withoutColour(text, escape string) string {
	before, rest, found := strings.Cut(text, escape+"[")
	if !found {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for found {
		out.WriteString(before)
		end := scan.Skip(rest, 0, func(b byte) bool { return scan.IsDigit(b) || b == ';' })
		before, rest, found = strings.Cut(rest[either(end < len(rest) && scan.IsLetter(rest[end]), end+1, end):], escape+"[")
	}
	out.WriteString(before)
	return out.String()
}
