package match

import (
	"bytes"
	"io"
	"os"
	"time"

	"github.com/rouse/rouse/internal/plumbing/regular"
)

// markBytes is how much of a file's content a Mark keeps.
const markBytes = 256

// Mark is a place in a log that a job writes by itself. Such a log may hold the
// lines of an earlier run, and the job may add to it or write it anew.
type Mark struct {
	Offset   int64     `json:"offset"`
	Modified time.Time `json:"modified,omitzero"`
	// Before is what came just before Offset. If that has changed, the file was written anew.
	Before []byte `json:"before,omitempty"`
}

// MarkEnd marks the present end of a file, or the start of one that is not there.
func MarkEnd(path string) Mark {
	file, info, err := regular.Open(path)
	if err != nil {
		return Mark{}
	}
	defer file.Close()
	return Mark{Offset: info.Size(), Modified: info.ModTime(), Before: before(file, info.Size())}
}

// ReadFile gives the Finder what the file has gained since the mark, and moves the mark there.
func (f *Finder) ReadFile(path string, mark *Mark) (gained bool) {
	file, info, err := regular.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	// A mark from MarkEnd also sees a rewrite that gave the same content.
	rewritten := info.Size() == mark.Offset && !mark.Modified.IsZero() && !info.ModTime().Equal(mark.Modified)
	if rewritten || !bytes.Equal(before(file, mark.Offset), mark.Before) {
		*mark = Mark{}
	}
	if info.Size() <= mark.Offset {
		return false
	}
	f.SkipTo(mark.Offset)
	copied, _ := io.Copy(f, io.NewSectionReader(file, mark.Offset, info.Size()-mark.Offset))
	*mark = Mark{Offset: mark.Offset + copied, Before: before(file, mark.Offset+copied)}
	return true
}

func before(file *os.File, offset int64) []byte {
	content := make([]byte, min(offset, markBytes))
	n, _ := file.ReadAt(content, offset-int64(len(content)))
	return content[:n]
}
