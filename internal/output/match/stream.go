package match

import (
	"errors"
	"io"
)

// FirstLine reads output until a line matches the pattern, or the output ends.
func FirstLine(output io.Reader, pattern string) (line string, found bool, err error) {
	finder, err := NewFinder(pattern)
	if err != nil {
		return "", false, err
	}
	for buffer := make([]byte, maxLine); err == nil && finder.found == nil; {
		var n int
		n, err = output.Read(buffer)
		if _, _ = finder.Write(buffer[:n]); errors.Is(err, io.EOF) {
			finder.Pause()
		}
	}
	if match, ok := finder.Found(); ok || errors.Is(err, io.EOF) {
		return match.Line, ok, nil
	}
	return "", false, err
}
