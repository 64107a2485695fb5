package home

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
)

// StartOfLastLines returns the offset in the job's output at which the last n lines of its log start.
func (d TaskDir) StartOfLastLines(n int) (int64, error) {
	log, err := os.Open(d.Path(LogFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer log.Close()
	start, err := log.Seek(0, io.SeekEnd)
	if err == nil && n > 0 {
		// The very last byte ends a line and starts none.
		start, err = afterNewline(log, start-1, n)
	}
	cut, _ := Read[Cut](d, CutFile)
	return cut.inOutput(start), err
}

// afterNewline returns the offset that follows the nth newline before end, or 0 if there are fewer.
func afterNewline(log io.ReaderAt, end int64, n int) (int64, error) {
	for buffer := make([]byte, followChunk); end > 0; {
		start := max(0, end-followChunk)
		read, err := log.ReadAt(buffer[:end-start], start)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		for i := bytes.LastIndexByte(buffer[:read], '\n'); i >= 0; i = bytes.LastIndexByte(buffer[:i], '\n') {
			if n--; n == 0 {
				return start + int64(i) + 1, nil
			}
		}
		end = start
	}
	return 0, nil
}
