package home

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
)

const (
	// DefaultLogCap is the most that one job's log holds.
	DefaultLogCap = 1 << 30
	// MinLogCap leaves room for a head, an end and the line between them.
	MinLogCap = 64 << 10
)

// Cut records what the log cap removed.
type Cut struct {
	// Head is where the start of the output ends, and the line that states the cut begins.
	Head int64 `json:"head"`
	// Resume is where the output goes on.
	Resume int64 `json:"resume"`
	// Dropped counts the bytes of output between the two.
	Dropped int64 `json:"dropped"`
	// Moving is set while the next cut is being made.
	Moving bool `json:"moving,omitempty"`
}

// WriteCut replaces the record of the cut. Only followers need it, so it does not wait for the disk.
func (d TaskDir) WriteCut(cut Cut) error { return Post(d, CutFile, cut) }

// followChunk is how much a follower reads between two looks at the cut.
const followChunk = 256 << 10

// shift is how far the output after the cut lies from where it would without one.
func (c Cut) shift() int64 { return c.Head + c.Dropped - c.Resume }

// inFile returns where an offset of the output is in the file. For one that was
// cut out, it is the line that says so.
func (c Cut) inFile(offset int64) int64 {
	if offset >= c.Head+c.Dropped {
		return offset - c.shift()
	}
	return min(offset, c.Head)
}

func (c Cut) inOutput(position int64) int64 {
	if position >= c.Resume {
		return position + c.shift()
	}
	return min(position, c.Head)
}

// LogFollower copies a log as it grows, and keeps its place when the cap cuts it.
type LogFollower struct {
	Dir TaskDir
	// Offset counts bytes of the job's output, those that were cut too.
	Offset int64
	// Limit is the most that one call copies. Default: all there is.
	Limit int64
}

// CopyTo writes what the log has gained since the last call.
func (f *LogFollower) CopyTo(w io.Writer) error {
	log, err := os.Open(f.Dir.Path(LogFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return err
	}
	// The size bounds the call, however fast the job writes.
	left := min(cmp.Or(f.Limit, math.MaxInt64), info.Size())
	for chunk := make([]byte, min(left, followChunk)); left > 0; {
		over := f.Dir.Has(ExitFile)
		cut, _ := Read[Cut](f.Dir, CutFile)
		from := cut.inFile(f.Offset)
		n, err := log.ReadAt(chunk[:min(left, followChunk)], from)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if from+int64(n) > cut.Head && from+int64(n) < cut.Resume {
			// No offset stands for the middle of the line that states the cut.
			if n = int(max(0, cut.Head-from)); n == 0 {
				chunk, left = make([]byte, cut.Resume-from), cut.Resume-from
				continue
			}
		}
		if after, _ := Read[Cut](f.Dir, CutFile); n == 0 || (!over && (after != cut || cut.Moving)) {
			return nil
		}
		if _, err := w.Write(chunk[:n]); err != nil {
			return err
		}
		f.Offset, left = cut.inOutput(from+int64(n)), left-int64(n)
	}
	return nil
}

// SkipToLast moves to the first whole line within the last n bytes of the log.
func (f *LogFollower) SkipToLast(n int64) {
	log, err := os.Open(f.Dir.Path(LogFile))
	if err != nil {
		return
	}
	defer log.Close()
	size, _ := log.Seek(0, io.SeekEnd)
	if size <= n {
		return
	}
	// A start in the middle of a line could be in the middle of a secret.
	start := make([]byte, min(n, 64<<10))
	read, _ := log.ReadAt(start, size-n)
	cut, _ := Read[Cut](f.Dir, CutFile)
	f.Offset = cut.inOutput(size - n + int64(bytes.IndexAny(start[:read], "\n\r")+1))
}
