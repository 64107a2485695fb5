// Package match finds the first line of a job's output that a pattern matches. It
// goes by what a terminal would show, however the output was split into writes.
package match

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	// A line longer than maxLine is searched in pieces, which share overlap bytes.
	maxLine = 64 << 10
	overlap = 8 << 10
	// cutMark begins each piece but the first, so that ^ does not match there.
	cutMark = "…"

	// A match comes with at most this much of the output that follows it.
	linesAfter = 10
	bytesAfter = 1500
)

// Match is a line that the pattern matches.
type Match struct {
	// Line is the line as a terminal showed it, not masked.
	Line string `json:"line"`
	// End is the offset in the output at which the lines around the match end.
	End int64 `json:"end"`
}

// Finder takes output in writes of any size.
type Finder struct {
	pattern *regexp.Regexp
	words   words
	// offset counts the bytes written, and unfinished holds those after the last newline.
	offset     int64
	unfinished []byte

	found *Match
	// foundAt is where the match was seen, and after counts the lines ended since then.
	foundAt int64
	after   int
}

// NewFinder returns a Finder for a pattern in the syntax of package regexp.
func NewFinder(pattern string) (*Finder, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return &Finder{pattern: compiled, words: wordsOf(pattern)}, nil
}

// Found returns the first match. Its End moves on with the next few lines that are written.
func (f *Finder) Found() (Match, bool) {
	if f.found == nil {
		return Match{}, false
	}
	return *f.found, true
}

// SkipTo says that the next write is from this offset of the output. If that is
// not where the last one ended, it begins a line.
func (f *Finder) SkipTo(offset int64) {
	if offset != f.offset && f.found == nil {
		f.offset, f.unfinished = offset, nil
	}
}

// Write never fails.
func (f *Finder) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		piece := rest[:min(len(rest), maxLine)]
		if f.found == nil {
			f.search(piece)
		}
		if f.found != nil {
			f.extend(piece)
		}
		f.offset, rest = f.offset+int64(len(piece)), rest[len(piece):]
	}
	return len(data), nil
}

func (f *Finder) search(data []byte) {
	finished := bytes.LastIndexByte(data, '\n') + 1
	if finished > 0 {
		first := bytes.IndexByte(data, '\n') + 1
		start := f.offset - int64(len(f.unfinished))
		if f.searchLines(append(f.unfinished, data[:first]...), start) || f.searchLines(data[first:finished], f.offset+int64(first)) {
			return
		}
		f.unfinished = f.unfinished[:0]
	}
	f.unfinished = append(f.unfinished, data[finished:]...)
	// The line may go on, so a match must not depend on its ending here: `port 80$` must not match half of 8080.
	if line, ok := f.matchLine(f.unfinished, func(row string) bool { return f.pattern.MatchString(row) && f.pattern.MatchString(row+"x") }); ok {
		f.take(line, f.offset+int64(len(data)))
	}
	if len(f.unfinished) > maxLine {
		f.unfinished = append([]byte(cutMark), f.unfinished[len(f.unfinished)-overlap:]...)
	}
}

// Pause says that the output has ended, or has been still for a while, so a line
// with no newline counts as it stands.
func (f *Finder) Pause() {
	if f.found != nil {
		return
	}
	if line, ok := f.matchLine(f.unfinished, f.matchesRow); ok {
		f.take(line, f.offset)
	}
}

// searchLines searches whole lines, which begin at an offset of the output.
func (f *Finder) searchLines(lines []byte, offset int64) bool {
	if !f.words.mayBeIn(lines) {
		return false
	}
	for raw := range bytes.Lines(lines) {
		offset += int64(len(raw))
		if line, ok := f.matchLine(raw, f.matchesRow); ok {
			f.take(line, offset)
			return true
		}
	}
	return false
}

// matchesRow also tries the row without the blanks at its end, which nobody can see.
func (f *Finder) matchesRow(row string) bool {
	trimmed := strings.TrimRight(row, " \t")
	return f.pattern.MatchString(row) || (trimmed != row && f.pattern.MatchString(trimmed))
}

func (f *Finder) matchLine(raw []byte, matches func(row string) bool) (string, bool) {
	if len(raw) == 0 || !f.words.mayBeIn(raw) {
		return "", false
	}
	// A line that moves the cursor may draw several rows.
	for row := range strings.SplitSeq(terminal.Draw(string(bytes.TrimSuffix(raw, []byte("\n")))), "\n") {
		if matches(row) {
			return row, true
		}
	}
	return "", false
}

func (f *Finder) take(line string, end int64) {
	f.found, f.foundAt = &Match{Line: line, End: end}, end
}

// extend takes the lines that follow the match into it. data begins at f.offset.
func (f *Finder) extend(data []byte) {
	for f.after < linesAfter {
		from := min(max(0, f.found.End-f.offset), int64(len(data)))
		length := bytes.IndexByte(data[from:], '\n') + 1
		end := f.offset + from + int64(length)
		if length == 0 || end-f.foundAt > bytesAfter {
			return
		}
		f.found.End = end
		f.after++
	}
}
