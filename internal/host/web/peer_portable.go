//go:build !linux || portable

package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// isOurs reports whether a process of this user has the socket at from, connected to to.
func isOurs(ctx context.Context, from, to netip.AddrPort) (bool, error) {
	out, err := program.Command{
		Argv: []string{"lsof", "-n", "-P", "-w", "-a", "-u", strconv.Itoa(os.Geteuid()), "-i", fmt.Sprint("TCP:", from.Port()), "-F", "n"},
		Dir:  "/", Env: program.Env{"PATH=/usr/sbin:/usr/bin"},
	}.Run(ctx)
	if _, foundNone := errors.AsType[*program.ExitError](err); foundNone {
		err = nil
	}
	return bytes.Contains(out.Stdout, fmt.Appendf(nil, "\nn%s->%s\n", from, to)), err
}
