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

// projectOf names dir by its repository and its path in there, as in shop/api. Outside a repository, it is dir's own name.
func projectOf(dir string) string {
	if root, found := repositoryOf(dir); found {
		if name, err := filepath.Rel(filepath.Dir(root), dir); err == nil {
			return name
		}
	}
	return filepath.Base(dir)
}
