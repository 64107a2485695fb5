//go:build !portable

package program

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile is in memory, so a full disk holds up no notice, and no secret reaches the disk.
func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("stdin", unix.MFD_CLOEXEC)
	return os.NewFile(uintptr(fd), "stdin"), err
}
