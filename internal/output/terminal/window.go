package terminal

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

const (
	maxChunk = 128 << 10
	// maxLookBack is how far the search for real lines goes behind redraws and blanks.
	maxLookBack = 8 << 20
	// keptRedraw is how much of a run of frames or blanks is drawn.
	keptRedraw = 256
)

// A window is the end of a log, grown backwards. Drawing costs far more than
// reading, so it drops in bulk what later output draws over.
type window struct {
	log         io.ReaderAt
	size, start int64
	pieces      [][]byte // the last comes first
	kept        int
	buffer      []byte
}

// last returns up to want bytes, and whether anything comes before them.
func (w *window) last(want int) (raw string, cut bool, err error) {
	if err := w.grow(want); err != nil {
		return "", false, err
	}
	all := w.content()
	return string(all[max(0, len(all)-want):]), w.start > 0 || len(all) > want, nil
}

// grow reads backwards until the window holds want bytes, or it has gone back maxLookBack.
func (w *window) grow(want int) error {
	for w.kept < want && w.start > 0 && w.size-w.start < maxLookBack {
		n := int(min(w.start, max(firstWindow, min(2*(w.size-w.start), maxChunk))))
		w.buffer = slices.Grow(w.buffer[:0], n)
		chunk, err := ReadAt(w.log, w.buffer[:n], w.start-int64(n))
		if err != nil {
			return err
		}
		// The very end is always drawn in full.
		if w.start < w.size {
			chunk = dropBlockFrames(dropLineFrames(dropBlanks(chunk)))
		}
		w.start -= int64(n)
		w.pieces = append(w.pieces, bytes.Clone(chunk))
		w.kept += len(chunk)
	}
	return nil
}

func (w *window) content() []byte {
	all := make([]byte, 0, w.kept)
	for _, piece := range slices.Backward(w.pieces) {
		all = append(all, piece...)
	}
	return all
}

// ReadAt takes a log that has shrunk since it was measured for what it now holds.
func ReadAt(log io.ReaderAt, buffer []byte, offset int64) ([]byte, error) {
	n, err := log.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

// dropLineFrames drops all but the first and the last few \r frames of each line.
func dropLineFrames(chunk []byte) []byte {
	kept := chunk[:0]
	for line := range bytes.Lines(chunk) {
		if first := bytes.IndexByte(line, '\r'); first >= 0 && first < len(line)-keptRedraw {
			last := bytes.LastIndexByte(line[:len(line)-keptRedraw], '\r')
			if up, _, _ := nextUp(line[first:last], 0); up < 0 {
				kept, line = append(kept, line[:first]...), line[last:]
			}
		}
		kept = append(kept, line...)
	}
	return kept
}

// dropBlockFrames drops the frames of a display that goes up to redraw several
// rows, where the frames together leave the cursor on the row they found it on.
func dropBlockFrames(chunk []byte) []byte {
	first, end, up := nextUp(chunk, 0)
	if first < 0 {
		return chunk
	}
	last, row := first, 0
	for {
		next, nextEnd, nextRows := nextUp(chunk, end)
		if next < 0 {
			return append(chunk[:first], chunk[last:]...)
		}
		if row += bytes.Count(chunk[end:next], []byte{'\n'}) - up; row == 0 {
			last = next
		}
		end, up = nextEnd, nextRows
	}
}

// nextUp finds a cursor-up sequence, and returns its bounds and rows; at is -1 for none.
func nextUp(chunk []byte, from int) (at, end, rows int) {
	for {
		i := bytes.IndexByte(chunk[from:], escape)
		if i < 0 {
			return -1, 0, 0
		}
		at, from = from+i, from+i+1
		if from == len(chunk) || chunk[from] != '[' {
			continue
		}
		for rows, from = 0, from+1; from < len(chunk) && scan.IsDigit(chunk[from]) && rows <= screenRows; from++ {
			rows = 10*rows + int(chunk[from]-'0')
		}
		if from < len(chunk) && (chunk[from] == 'A' || chunk[from] == 'F') {
			return at, from + 1, max(rows, 1)
		}
	}
}

// dropBlanks shortens the blank lines and NULs at both ends of a chunk.
func dropBlanks(chunk []byte) []byte {
	const blank = " \t\r\n\x00"
	shorten := func(from, to int) {
		if to-from <= 2*keptRedraw {
			return
		}
		from, to = from+keptRedraw/2, to-keptRedraw/2
		if bytes.IndexByte(chunk[from:to], '\n') >= 0 {
			chunk[from] = '\n'
			from++
		}
		chunk = append(chunk[:from], chunk[to:]...)
	}
	shorten(len(bytes.TrimRight(chunk, blank)), len(chunk))
	shorten(0, len(chunk)-len(bytes.TrimLeft(chunk, blank)))
	return chunk
}
