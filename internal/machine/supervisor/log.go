package supervisor

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/rouse/rouse/internal/machine/home"
)

const (
	// maxKeptEnd bounds the copy that a cut costs.
	maxKeptEnd = 16 << 20
	// maxUnlogged is how much of the output's end waits in memory on a full disk.
	maxUnlogged = 64 << 10
	// lineSearch is how far a cut moves to fall between lines, so that it splits no secret.
	lineSearch = 8 << 10
	// roomCheck is how much the log may grow between two looks at the free space.
	roomCheck = 256 << 10
)

// cappedLog is one plain file that never passes its limit: the head of the
// output, a line that states the cut, and the latest output.
type cappedLog struct {
	dir         home.TaskDir
	file        *os.File
	limit, size int64
	// allowed is the size up to which the disk is known to have room.
	allowed int64
	cut     home.Cut
	// unlogged is the end of what the disk refused, and lost counts all of it.
	unlogged []byte
	lost     int64
}

func createLog(dir home.TaskDir, limit int64) (*cappedLog, error) {
	file, err := os.OpenFile(dir.Path(home.LogFile), os.O_CREATE|os.O_RDWR|os.O_TRUNC, home.FileMode)
	return &cappedLog{dir: dir, file: file, limit: cmp.Or(limit, home.DefaultLogCap), allowed: roomCheck}, err
}

// append never fails: the job must not be stopped by its log.
func (l *cappedLog) append(data []byte) {
	if l.lost > 0 && l.write(l.unloggedEnd()) {
		l.unlogged, l.lost = nil, 0
	}
	for chunk := range slices.Chunk(data, l.maxWrite()) {
		if l.lost > 0 || !l.write(chunk) {
			l.lost += int64(len(chunk))
			l.unlogged = append(l.unlogged, chunk...)
			l.unlogged = slices.Delete(l.unlogged, 0, max(0, len(l.unlogged)-min(maxUnlogged, l.maxWrite())))
		}
	}
}

// unloggedEnd returns what the disk refused, under a line that says so.
func (l *cappedLog) unloggedEnd() []byte {
	dropped := l.lost - int64(len(l.unlogged))
	if dropped == 0 {
		return slices.Clone(l.unlogged)
	}
	partial := bytes.IndexByte(l.unlogged, '\n') + 1
	return append(fmt.Appendf(nil, "\n[rouse: %d bytes of output were lost here, as the disk was full]\n", dropped+int64(partial)), l.unlogged[partial:]...)
}

// maxWrite is sure to fit after a cut.
func (l *cappedLog) maxWrite() int { return int(l.limit / 8) }

// write stores all of the data or none, and reports which.
func (l *cappedLog) write(data []byte) bool {
	if l.size+int64(len(data)) > l.limit && l.makeRoom() != nil {
		return false
	}
	if end := l.size + int64(len(data)); end > l.allowed {
		if !l.dir.Home().HasRoomForLogs() {
			return false
		}
		l.allowed = end + roomCheck
	}
	if _, err := l.file.WriteAt(data, l.size); err != nil {
		_ = l.file.Truncate(l.size)
		return false
	}
	l.size += int64(len(data))
	return true
}

// makeRoom moves the latest output down to just after the head. The file's end
// is the output's end at every moment, so a crash here spoils no tail.
func (l *cappedLog) makeRoom() error {
	cut := l.cut
	if cut.Dropped == 0 {
		cut.Head = l.nextLine(l.limit / 2)
		cut.Resume = cut.Head
	}
	from := l.nextLine(l.size - min(l.limit/4, maxKeptEnd))
	cut.Dropped += from - cut.Resume
	marker := fmt.Sprintf("\n[rouse: %d bytes of output were cut here, at the log's cap of %d]\n", cut.Dropped, l.limit)
	cut.Resume = cut.Head + int64(len(marker))

	// A follower must not take what it reads during the move for output.
	moving := l.cut
	moving.Moving = true
	if err := l.dir.WriteCut(moving); err != nil {
		return err
	}
	defer func() { _ = l.dir.WriteCut(l.cut) }()
	kept := io.MultiReader(bytes.NewReader([]byte(marker)), io.NewSectionReader(l.file, from, l.size-from))
	moved, err := io.Copy(io.NewOffsetWriter(l.file, cut.Head), kept)
	if err == nil {
		err = l.file.Truncate(cut.Head + moved)
	}
	if err != nil {
		return err
	}
	l.cut, l.size = cut, cut.Head+moved
	return nil
}

func (l *cappedLog) nextLine(offset int64) int64 {
	window := make([]byte, min(lineSearch, l.limit/16))
	n, _ := l.file.ReadAt(window, offset)
	return offset + int64(bytes.IndexByte(window[:n], '\n')+1)
}
