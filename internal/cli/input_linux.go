//go:build !portable

package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// useOf finds out from /proc who else has the pipe on stdin.
func useOf(pipe fs.FileInfo) pipeUse {
	isThePipe := func(descriptor string) bool {
		info, err := os.Stat(descriptor)
		return err == nil && os.SameFile(info, pipe)
	}
	parent := "/proc/" + strconv.Itoa(os.Getppid()) + "/fd/"
	descriptors, _ := filepath.Glob(parent + "*")
	if len(descriptors) == 0 {
		// The parent is another user's, such as sudo or sshd.
		return pipeUse{}
	}
	if isThePipe(parent + "0") {
		stdouts, _ := filepath.Glob("/proc/[0-9]*/fd/1")
		return pipeUse{inherited: true, fed: pipe.Mode()&fs.ModeNamedPipe != 0 && slices.ContainsFunc(stdouts, isThePipe)}
	}
	// A shell lets go of a pipeline's pipes. A program that may yet write to us keeps its end.
	parentWrites := slices.ContainsFunc(descriptors, func(descriptor string) bool {
		link, err := os.Lstat(descriptor)
		return err == nil && link.Mode()&0o200 != 0 && isThePipe(descriptor)
	})
	return pipeUse{own: true, fed: pipe.Mode()&fs.ModeNamedPipe != 0 && !parentWrites}
}
