// Package terminal turns a job's output into what a terminal would finally show,
// reads the end of a log, and cuts text to a size. It leaves secrets to a Masker.
package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// MaxLines is the length of a plain tail.
	MaxLines = 40
	// MaxBytes is the size of any tail.
	MaxBytes = 4 << 10
	// MaxBlankLines is how many a tail has in a row.
	MaxBlankLines = 2
	// Omitted is the line that comes before the end of a longer output.
	Omitted = "[… earlier output left out …]"
)

const (
	firstWindow = 12 << 10
	lastWindow  = 16 * firstWindow
)

// A Masker draws output with its secrets masked. The two are one step, since
// drawing can overwrite a part of a secret, or join one that was printed in pieces.
type Masker interface {
	// Render draws raw output. With cut, that is the end of something longer.
	Render(raw string, cut bool) string
}

// Read returns the tail of the first size bytes of a log: at most 40 lines and
// 4 KiB, with no trailing newline. Its cost does not grow with the log.
func Read(log io.ReaderAt, size int64, m Masker) (string, error) {
	text, err := read(log, max(size, 0), m)
	if err != nil {
		return "", fmt.Errorf("read the job's output: %w", err)
	}
	return text, nil
}

func read(log io.ReaderAt, size int64, m Masker) (string, error) {
	lines, whole, err := lastLines(log, size, m)
	if err != nil {
		return "", err
	}
	if whole && fits(lines) {
		return strings.Join(lines, "\n"), nil
	}
	body := End(strings.Join(lines[max(0, len(lines)-MaxLines+1):], "\n"), MaxBytes-len(Omitted)-1)
	body = strings.TrimLeft(strings.TrimPrefix(body, ellipsis+"\n"), "\n")
	return strings.TrimSuffix(Omitted+"\n"+body, "\n"), nil
}

// Ending draws at least the last want bytes of a log, not counting what is drawn over, and
// returns the offset at which they start. A line that this offset cuts is left out, but for its newline.
func Ending(log io.ReaderAt, size int64, m Masker, want int) (text string, from int64, err error) {
	end := window{log: log, size: size, start: size}
	if err := end.grow(want); err != nil {
		return "", 0, err
	}
	return strings.TrimRight(m.Render(string(end.content()), end.start > 0), " \t\n"), end.start, nil
}

// lastLines draws more and more of the log's end, until that fills a tail or
// reaches lastWindow. It reports whether the lines are all that the log holds.
func lastLines(log io.ReaderAt, size int64, m Masker) (lines []string, whole bool, err error) {
	end := window{log: log, size: size, start: size}
	for want := firstWindow; ; want *= 4 {
		raw, cut, err := end.last(want)
		if err != nil {
			return nil, false, err
		}
		lines = splitLines(m.Render(raw, cut))
		if !fits(lines) || len(raw) < want || !cut || want >= lastWindow {
			return lines, !cut, nil
		}
	}
}

// splitLines splits text into lines, without the blanks that would only take up room.
// It stops once it has more than a tail can hold.
func splitLines(text string) []string {
	var lines []string
	for blanks := 0; text != "" && len(lines) <= MaxLines; {
		i := strings.LastIndexByte(text, '\n')
		line := strings.TrimRight(text[i+1:], " \t")
		text = text[:max(i, 0)]
		if line == "" {
			blanks++
			continue
		}
		if len(lines) > 0 {
			lines = append(lines, make([]string, min(blanks, MaxBlankLines))...)
		}
		lines, blanks = append(lines, line), 0
	}
	slices.Reverse(lines)
	return lines
}

func fits(lines []string) bool {
	return len(lines) <= MaxLines && joinedLen(lines) <= MaxBytes+1
}

// joinedLen counts a newline after each line.
func joinedLen(lines []string) int {
	total := 0
	for _, line := range lines {
		total += len(line) + 1
	}
	return total
}
