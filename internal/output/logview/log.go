// Package logview shows a log of any length one part at a time, and searches it. All that it returns is masked.
package logview

import (
	"bytes"
	"io"
	"strings"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	partBytes = 64 << 10
	// A part that is mostly drawn over, as by a progress bar, grows until it shows enoughText.
	maxPartBytes = 2 << 20
	enoughText   = 8 << 10
	// cutReach is how far a cut moves to find the start of a line.
	cutReach = 8 << 10
)

// Log is a job's output.
type Log struct {
	Content io.ReaderAt
	Size    int64
	// Masker must know the values that the log labels, since a cut may part one from its label.
	Masker *secret.Masker
}

// Before returns the part that ends at an offset.
func (l Log) Before(end int64) (api.DrawnLog, error) { return l.part(end, 1, 0) }

// After returns the part that starts at an offset. Given another part's End, it leaves nothing out between the two.
func (l Log) After(start int64) (api.DrawnLog, error) { return l.part(start, 0, 1) }

// Around returns a part with text on both sides of an offset.
func (l Log) Around(at int64) (api.DrawnLog, error) { return l.part(at, 0.5, 0.5) }

// part takes these shares of its size from before an offset and from after it.
func (l Log) part(at int64, back, forward float64) (api.DrawnLog, error) {
	for size := float64(partBytes); ; size *= 4 {
		p := api.DrawnLog{Start: l.cut(at - int64(back*size)), End: l.cut(at + int64(forward*size)), Size: l.Size}
		raw, err := l.read(p.Start, p.End)
		if err != nil {
			return p, err
		}
		shown := l.Masker.Clean(string(raw))
		if len(strings.TrimSpace(shown)) >= enoughText || size >= maxPartBytes || (back == 0 || p.Start == 0) && (forward == 0 || p.End == l.Size) {
			p.Rows = rowsOf(shown, string(raw), p.Start)
			return p, nil
		}
	}
}

func (l Log) read(from, to int64) ([]byte, error) {
	from, to = max(from, 0), min(to, l.Size)
	return terminal.ReadAt(l.Content, make([]byte, max(to-from, 0)), from)
}

// cut returns the first offset, from this one on, at which the log can be parted: the start of a line, or
// in a very long line a place outside any secret. An offset that it has returned is returned as it is.
func (l Log) cut(offset int64) int64 {
	if offset <= 0 || offset >= l.Size {
		return min(max(offset, 0), l.Size)
	}
	// A failure to read shows when the part itself is read.
	next, _ := l.read(offset-1, offset-1+cutReach)
	if i := bytes.IndexByte(next, '\n'); i >= 0 {
		return offset + int64(i)
	}
	reach := int64(l.Masker.Reach())
	from := max(0, offset-reach)
	around, _ := l.read(from, offset+reach)
	return from + int64(l.Masker.NextCut(string(around), int(offset-from)))
}
