// Package handover sends an open file along with a request on a Unix socket. That
// is how the pipe on a caller's stdin reaches the worker, even out of a sandbox.
package handover

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// descriptorBytes is the size of one descriptor in a control message.
const descriptorBytes = 4

// Sender returns a writer to a Unix connection that sends the file with its first byte. The file may be nil.
func Sender(conn net.Conn, file *os.File) io.Writer { return &sender{conn: conn, file: file} }

type sender struct {
	conn net.Conn
	file *os.File
}

func (s *sender) Write(data []byte) (int, error) {
	if s.file == nil || len(data) == 0 {
		return s.conn.Write(data)
	}
	conn, ok := s.conn.(*net.UnixConn)
	if !ok {
		return 0, errors.New("a file can be sent only on a Unix socket")
	}
	if _, _, err := conn.WriteMsgUnix(data[:1], unix.UnixRights(int(s.file.Fd())), nil); err != nil {
		return 0, err
	}
	s.file = nil
	n, err := conn.Write(data[1:])
	return n + 1, err
}

// Listener accepts connections that keep the file which a Sender sends.
type Listener struct{ *net.UnixListener }

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	conn, err := l.AcceptUnix()
	if err != nil {
		return nil, err
	}
	return &receiver{UnixConn: conn}, nil
}

type receiver struct {
	*net.UnixConn
	// begun is set once the first byte, which a file comes with, has been read.
	begun bool
	file  atomic.Pointer[os.File]
}

func (r *receiver) Read(data []byte) (int, error) {
	if r.begun {
		return r.UnixConn.Read(data)
	}
	control := make([]byte, unix.CmsgSpace(descriptorBytes))
	n, controlSize, _, _, err := r.ReadMsgUnix(data, control)
	if errors.Is(err, io.EOF) {
		return 0, io.EOF
	} else if err != nil {
		return 0, err
	}
	r.begun = true
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	for _, message := range messages {
		descriptors, _ := unix.ParseUnixRights(&message)
		for _, fd := range descriptors {
			_ = r.file.Swap(os.NewFile(uintptr(fd), "handed over")).Close()
		}
	}
	return n, nil
}

func (r *receiver) Close() error {
	_ = r.file.Swap(nil).Close()
	return r.UnixConn.Close()
}

type connKey struct{}

// ConnContext is for the field of that name in an http.Server that serves a Listener.
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// File returns the file that came with a request, or nil. It is closed with the connection.
func File(ctx context.Context) *os.File {
	if conn, ok := ctx.Value(connKey{}).(*receiver); ok {
		return conn.file.Load()
	}
	return nil
}
