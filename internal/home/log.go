package home

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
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

// LogFollower copies a log as it grows, and keeps its place when the cap cuts it.
type LogFollower struct {
	Dir    TaskDir
	offset int64
	cut    Cut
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
	if cut, err := Read[Cut](f.Dir, CutFile); err == nil && cut != f.cut {
		f.follow(cut)
	}
	if _, err := log.Seek(f.offset, io.SeekStart); err != nil {
		return err
	}
	copied, err := io.Copy(w, log)
	f.offset += copied
	return err
}

// follow moves to the same place in the output, or to the line that states the
// cut if that place is gone.
func (f *LogFollower) follow(cut Cut) {
	if f.offset > cut.Head {
		place := f.offset + f.cut.Dropped - (f.cut.Resume - f.cut.Head)
		f.offset = cut.Head
		if place >= cut.Head+cut.Dropped {
			f.offset = cut.Resume + place - cut.Head - cut.Dropped
		}
	}
	f.cut = cut
}

// SkipToLast moves to the first whole line within the last n bytes of the log.
func (f *LogFollower) SkipToLast(n int64) {
	log, err := os.Open(f.Dir.Path(LogFile))
	if err != nil {
		return
	}
	defer log.Close()
	f.cut, _ = Read[Cut](f.Dir, CutFile)
	size, _ := log.Seek(0, io.SeekEnd)
	if size <= n {
		return
	}
	// A start in the middle of a line could be in the middle of a secret.
	start := make([]byte, min(n, 64<<10))
	read, _ := log.ReadAt(start, size-n)
	f.offset = size - n + int64(bytes.IndexAny(start[:read], "\n\r")+1)
}
