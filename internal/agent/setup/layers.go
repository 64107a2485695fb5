package setup

import (
	"path/filepath"
	"runtime"
	"slices"

	"github.com/rouse/rouse/internal/plumbing/repo"
)

// inProject lists the places of a project's settings file, from the repository's root down to Dir.
// An agent may be started in any of them. The home is left out, since its files are the user's own.
func (o Options) inProject(name string) []string {
	folders := repo.Folders(o.Dir)
	if at := slices.Index(folders, filepath.Clean(o.Env.Get("HOME"))); at == 0 || !filepath.IsAbs(o.Dir) {
		return nil
	} else if at > 0 {
		// A repository that holds the home is no project, so only the directory itself counts.
		folders = folders[:1]
	}
	var files []string
	for _, folder := range slices.Backward(folders) {
		files = append(files, filepath.Join(folder, name))
	}
	return files
}

// systemDir is where an administrator keeps an agent's settings.
func (o Options) systemDir(linux, macOS string) string {
	if runtime.GOOS == "darwin" {
		return o.root + macOS
	}
	return o.root + linux
}

// decided returns a setting from the last of the JSON files that has it, and that file.
func decided[T any](files []string, place at) (value T, file string) {
	for _, file := range slices.Backward(files) {
		if found := get[*T](peek(file), place); found != nil {
			return *found, file
		}
	}
	return value, ""
}
