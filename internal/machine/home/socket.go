package home

import (
	"os"
	"path/filepath"
)

// maxSocketPath is the longest path that a Unix socket can have on macOS. Linux allows 107.
const maxSocketPath = 103

// WithSocket calls use with a path to the worker's socket that is short enough
// to bind or dial, however deep the home lies.
func (h Home) WithSocket(use func(path string) error) error {
	if path := h.Path(Socket); len(path) <= maxSocketPath {
		return use(path)
	}
	// Not TMPDIR, which may be as deep as the home.
	private, err := os.MkdirTemp("/tmp", "rouse")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(private) }()
	if err := os.Symlink(string(h), filepath.Join(private, "home")); err != nil {
		return err
	}
	return use(filepath.Join(private, "home", Socket))
}
