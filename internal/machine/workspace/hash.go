package workspace

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A file past these limits is known by its stamp alone.
const (
	maxHashedBytes = 32 << 20
	// Files over smallFileBytes share passBudgetBytes in one pass over a tree.
	smallFileBytes  = 1 << 20
	passBudgetBytes = 256 << 20
)

// hasher identifies files during one pass over a tree.
type hasher struct{ spent atomic.Int64 }

// read returns the state of path now. It reuses known if the stamp allows.
func (h *hasher) read(path string, known entry) (entry, error) {
	now, err := lstat(path)
	if err != nil || now.kind == directory {
		return entry{}, err
	}
	if known.vouchesFor(now) {
		return known, nil
	}
	now.sha256 = known.sha256
	return h.identify(path, now)
}

// identify fills in the IDs of a file whose stat data is in e.
func (h *hasher) identify(path string, e entry) (entry, error) {
	if e.kind == absent {
		return entry{}, nil
	}
	if e.size > maxHashedBytes || (e.size > smallFileBytes && h.spent.Add(e.size) > passBudgetBytes) {
		return settled(path, e), nil
	}
	e.racy = time.Now().Before(e.settles())
	data, err := content(path, e)
	if err != nil {
		return entry{}, unlessGone(err)
	}
	return identified(e, data), nil
}

// identified returns e with the IDs of its content.
func identified(e entry, data []byte) entry {
	e.id, e.lfID = hashBlob(data, e.sha256), blobID{}
	if lines := bytes.Count(data, []byte("\r\n")); lines > 0 && lines == bytes.Count(data, []byte("\n")) {
		e.lfID = hashBlob(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), e.sha256)
	}
	return e
}

// settled waits out one clock tick if need be, so that the stamp can stand for
// the content.
func settled(path string, e entry) entry {
	if wait := time.Until(e.settles()); wait > 0 {
		time.Sleep(min(wait, fineClockTick))
		e.racy = time.Now().Before(e.settles()) || stampAt(path) != e.stamp
	}
	return e
}

func content(path string, e entry) ([]byte, error) {
	if e.kind == symlink {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	// The path may have become a pipe or a link since it was looked at.
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := bytes.NewBuffer(make([]byte, 0, e.size+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(f, e.size))
	return data.Bytes(), err
}

func hashBlob(data []byte, useSHA256 bool) blobID {
	sum := sha1.New()
	if useSHA256 {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(data))
	sum.Write(data)
	return blobID(sum.Sum(nil))
}
