package web

import (
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheAddressLastsUntilItsPortIsTaken(t *testing.T) {
	file, logger := filepath.Join(t.TempDir(), "address"), slog.New(slog.DiscardHandler)
	_, _, err := listenAt(file, false, logger)
	require.ErrorIs(t, err, ErrNoAddress, "no port is opened unasked")
	first, listeners, err := listenAt(file, true, logger)
	require.NoError(t, err)
	closeAll(listeners)
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode())

	again, taken, err := listenAt(file, false, logger)
	require.NoError(t, err)
	defer closeAll(taken)
	require.Equal(t, first, again)

	_, _, err = listenAt(file, false, logger)
	require.ErrorIs(t, err, ErrNoAddress)
	renewed, listeners, err := listenAt(file, true, logger)
	require.NoError(t, err)
	closeAll(listeners)
	require.NotEqual(t, first.Port, renewed.Port)
	require.NotEqual(t, first.derive("token"), renewed.derive("token"))
}

func TestOnlyAnOpenConnectionOfOursIsOurs(t *testing.T) {
	_, listeners, err := listenAt(filepath.Join(t.TempDir(), "address"), true, slog.Default())
	require.NoError(t, err)
	defer closeAll(listeners)
	for _, listener := range listeners {
		conn, err := net.Dial("tcp", listener.Addr().String())
		require.NoError(t, err)
		from, to := netip.MustParseAddrPort(conn.LocalAddr().String()), netip.MustParseAddrPort(conn.RemoteAddr().String())
		ours, err := isOurs(t.Context(), from, to)
		require.NoError(t, err)
		require.True(t, ours, from)

		require.NoError(t, conn.Close())
		ours, _ = isOurs(t.Context(), from, to)
		require.False(t, ours, "a sender could close its socket to hide whose it was")
	}
}
