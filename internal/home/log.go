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

// Cut records what the log cap removed.
type Cut struct {
	// Head is where the start of the output ends, and the line that states the cut begins.
	Head int64 `json:"head"`
	// Resume is where the output goes on.
	Resume int64 `json:"resume"`
	// Dropped counts the bytes of output between the two.
	Dropped int64 `json:"dropped"`
}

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
	cut, _ := Read[Cut](f.Dir, CutFile)
	from := cut.inFile(f.Offset)
	copied, err := io.Copy(w, io.NewSectionReader(log, from, cmp.Or(f.Limit, math.MaxInt64-from)))
	f.Offset = cut.inOutput(from + copied)
	return err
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
