package program

import (
	"bytes"
	"io"
	"os"
	"syscall"
	"time"
)

const (
	// maxOutputBytes is how much of each output stream is held.
	maxOutputBytes = 8 << 20
	// pipeGrace is how long a program's children may hold its pipes open after it ends.
	pipeGrace = 250 * time.Millisecond
	// maxPipeBytes is the most that a pipe holds.
	maxPipeBytes = 1 << 20
)

// Output is what a program printed. A very long stream loses its middle, since
// a program gives its answer at the start or at the end.
type Output struct{ Stdout, Stderr []byte }

// LastLine is where a program most often gives its answer or names its failure.
// The line is kept whole, since a cut could split a secret before it is masked.
func LastLine(output []byte) string {
	output = bytes.TrimSpace(output)
	return string(bytes.TrimSpace(output[bytes.LastIndexByte(output, '\n')+1:]))
}

// stream collects one output of a program. os/exec's own copying drops what is
// still in the pipe when its WaitDelay is over, which a busy machine is enough
// to cause, and the program would then pass for silent.
type stream struct {
	reader, writer *os.File
	data           []byte
	copied         chan error
}

func newStream() (*stream, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &stream{reader: reader, writer: writer, copied: make(chan error, 1)}
	go func() {
		_, err := io.Copy(s, reader)
		s.copied <- err
	}()
	return s, nil
}

func (s *stream) Write(p []byte) (int, error) {
	const kept = maxOutputBytes / 4
	if s.data = append(s.data, p...); len(s.data) > maxOutputBytes {
		s.data = append(s.data[:kept], s.data[len(s.data)-kept:]...)
	}
	return len(p), nil
}

// finish returns all that was written before the call, and what others who hold the pipe add by the deadline.
func (s *stream) finish(deadline time.Time) []byte {
	_ = s.writer.Close()
	_ = s.reader.SetReadDeadline(deadline)
	if err := <-s.copied; err == nil {
		return s.data
	}
	if raw, err := s.reader.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			// The pipe does not block, so one read takes what it holds.
			rest := make([]byte, maxPipeBytes)
			n, _ := syscall.Read(int(fd), rest)
			s.data = append(s.data, rest[:max(n, 0)]...)
		})
	}
	return s.data
}

func (s *stream) close() {
	_ = s.writer.Close()
	_ = s.reader.Close()
}
