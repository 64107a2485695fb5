package daemon

import (
	"os"
	"path/filepath"
)

// repositoryOf returns the root of the git work tree that holds dir.
func repositoryOf(dir string) (root string, found bool) {
	for root = dir; ; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return root, true
		}
		if root == filepath.Dir(root) {
			return "", false
		}
	}
}
