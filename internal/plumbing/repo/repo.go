// Package repo finds the folders whose settings files apply to a directory.
package repo

import (
	"os"
	"path/filepath"
)

// Folders lists dir and its parents, up to the root of its repository. Outside one it
// lists only dir, since a parent may be anyone's. It does not ask git, which would add
// a process to each job's way to its notice.
func Folders(dir string) []string {
	var folders []string
	for folder := dir; ; folder = filepath.Dir(folder) {
		folders = append(folders, folder)
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folders
		}
		if folder == filepath.Dir(folder) {
			return folders[:1]
		}
	}
}
