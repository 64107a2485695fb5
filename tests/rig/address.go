package rig

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// FreeAddress returns a host and port on loopback that nothing listens on now.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	require.NoError(tb, listener.Close())
	return listener.Addr().String()
}
