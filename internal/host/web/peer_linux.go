//go:build !portable

package web

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	// established leaves out a closed socket, which the table lists as root's.
	established = "01"
	// A table is not read in one piece, and may skip a line while other sockets come and go.
	tableReadings = 3
)

// isOurs reports whether the socket at from, connected to to, is this user's or root's.
// Root can read the home anyway, and runs the relay that brings a Windows browser to WSL.
func isOurs(_ context.Context, from, to netip.AddrPort) (bool, error) {
	for range tableReadings {
		for _, table := range []struct {
			path string
			wide bool
		}{{"/proc/net/tcp", false}, {"/proc/net/tcp6", true}} {
			if !table.wide && !from.Addr().Is4() {
				continue
			}
			text, err := os.ReadFile(table.path)
			if err != nil && !table.wide {
				return false, err
			}
			row := []string{inTable(from, table.wide), inTable(to, table.wide), established}
			for line := range strings.Lines(string(text)) {
				if fields := strings.Fields(line); len(fields) > 7 && slices.Equal(fields[1:4], row) {
					return fields[7] == strconv.Itoa(os.Geteuid()) || fields[7] == "0", nil
				}
			}
		}
	}
	return false, fmt.Errorf("/proc/net has no connection from %s", from)
}

// inTable writes an address as the kernel does: each four bytes as one number.
func inTable(a netip.AddrPort, wide bool) string {
	all := a.Addr().As16()
	raw := all[:]
	if !wide {
		raw = raw[12:]
	}
	var text strings.Builder
	for word := range slices.Chunk(raw, 4) {
		fmt.Fprintf(&text, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%s:%04X", text.String(), a.Port())
}
