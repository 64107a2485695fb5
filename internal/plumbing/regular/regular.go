// Package regular reads files that someone else controls. A FIFO in such a file's
// place would hang the reader, so anything but a regular file is an error.
package regular

import (
	"fmt"
	"io"
	"os"
	"syscall"
)

// Open looks before it opens, since a password manager that serves a file through
// a pipe may ask the user whenever it is opened.
func Open(path string) (*os.File, os.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	}
	// The path may have become a FIFO since that look.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return file, info, err
}

// Read returns the first limit bytes of a file.
func Read(path string, limit int64) ([]byte, error) {
	file, _, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
