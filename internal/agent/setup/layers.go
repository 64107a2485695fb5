package setup

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// inProject lists the places of a project's settings file, from the repository's root down to Dir.
// An agent may be started in any of them. The home is left out, since its files are the user's own.
func (o Options) inProject(name string) []string {
	var files []string
	for dir := o.Dir; filepath.IsAbs(dir) && dir != filepath.Clean(o.Env.Get("HOME")); dir = filepath.Dir(dir) {
		files = slices.Insert(files, 0, filepath.Join(dir, name))
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return files
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	// Outside a repository, only the directory itself is the project.
	if len(files) == 0 {
		return nil
	}
	return files[len(files)-1:]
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
