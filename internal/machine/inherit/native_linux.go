//go:build !portable

package inherit

import "golang.org/x/sys/unix"

// mostProcesses is no bound, since Linux keeps a limit as it was set.
func mostProcesses() uint64 { return unix.RLIM_INFINITY }
