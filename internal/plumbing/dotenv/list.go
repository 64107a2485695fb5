package dotenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	keptListings = 10 * maxFolders
	// settleTime is longer than the tick of any file system's clock. A directory that has changed within it may change again unnoticed.
	settleTime = 3 * time.Second
)

type listing struct {
	of             fs.FileInfo
	files, folders []string
}

// listings spares each job the reading of directories that have not changed.
var listings, _ = lru.New[string, listing](keptListings) // It fails only for a size below 1.

// list returns the paths of the .env files in dir, and of the folders in it that may hold more.
func list(dir string) (files, folders []string) {
	now, err := os.Stat(dir)
	if kept, found := listings.Get(dir); found && err == nil && os.SameFile(kept.of, now) && kept.of.ModTime().Equal(now.ModTime()) && kept.of.Mode() == now.Mode() {
		return kept.files, kept.folders
	}
	settled := err == nil && time.Since(now.ModTime()) > settleTime
	files, folders = listAfresh(dir)
	if settled {
		listings.Add(dir, listing{now, files, folders})
	}
	return files, folders
}

func listAfresh(dir string) (files, folders []string) {
	var entries []fs.DirEntry
	opened, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err == nil {
		defer opened.Close()
		entries, _ = opened.ReadDir(maxNames)
	}
	if err != nil || len(entries) == maxNames {
		for _, name := range usualNames {
			files = append(files, filepath.Join(dir, name))
		}
	}
	for _, entry := range entries {
		if name := entry.Name(); isDotenv(name) {
			files = append(files, filepath.Join(dir, name))
		} else if entry.IsDir() && name[0] != '.' && !slices.Contains(dependencyFolders, name) {
			folders = append(folders, filepath.Join(dir, name))
		}
	}
	return files, folders
}
