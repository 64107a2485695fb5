package agents

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"syscall"
)

func dial(ctx context.Context, socket string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", socket)
}

// nobodyListens tells a socket whose owner has gone from one that is only slow or forbidden.
func nobodyListens(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED)
}

// abandoned reports whether a socket's owner has surely gone.
func abandoned(ctx context.Context, socket string) bool {
	conn, err := dial(ctx, socket)
	if err == nil {
		conn.Close()
	}
	return nobodyListens(err)
}
