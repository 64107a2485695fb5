package dotenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/repo"
)

const (
	// maxNames is how many of a directory's names are looked at, since a job may
	// run among a million files. The usual names are tried whatever the listing holds.
	maxNames = 2000
	// maxWords is how many words of a command are tried as paths.
	maxWords = 100
	// Below goes at most maxDepth folders down, and lists at most maxFolders.
	maxDepth, maxFolders = 3, 200
)

var (
	usualNames = []string{".env", ".env.local", ".env.development", ".env.test", ".env.production"}
	// dependencyFolders hold other people's code, and a great many folders.
	dependencyFolders = []string{"node_modules", "vendor", "venv", "target", "__pycache__"}
	// After one of enteringWords a command names a directory to work in, and after one of loadingWords a file of variables.
	enteringWords = []string{"cd", "pushd", "-C", "--cwd", "--dir", "--directory", "--chdir", "-chdir", "--prefix", "--project-directory"}
	loadingWords  = []string{".", "source", "--env-file"}
)

// Around returns the NAME=VALUE entries of the .env files that a command in dir is
// likeliest to load: those in dir and in its parents up to the root of its
// repository, those in the directories that it enters, and those that it names.
//
// Programs disagree on how to read such files, so a name comes once for each
// reading. A file that cannot be read has no entries.
func Around(dir string, command []string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	dirs, files := namedBy(command, filepath.Clean(dir))
	files = slices.DeleteFunc(files, func(path string) bool { return !isDotenv(filepath.Base(path)) })
	dirs = append(dirs, repo.Folders(dirs[0])[1:]...)
	for _, dir := range dirs {
		found, _ := list(dir)
		files = append(files, found...)
	}
	return entriesOf(files)
}

// Loaded is Around for the files of any name that a command loads variables from, such as a script that it sources.
func Loaded(dir string, command []string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	_, files := namedBy(command, dir)
	return entriesOf(files)
}

// Below is Around for the folders under dir, nearest first, which a script may
// enter without the command saying so. It costs more, so call it once for a job.
func Below(dir string) []string {
	// A home's folders are no one project's, and macOS asks the user before it lists some of them.
	if home, _ := os.UserHomeDir(); !filepath.IsAbs(dir) || strings.HasPrefix(home+"/", strings.TrimSuffix(dir, "/")+"/") {
		return nil
	}
	var files []string
	_, level := list(dir)
	left := maxFolders
	for range maxDepth {
		var next []string
		for _, folder := range level[:min(len(level), left)] {
			found, folders := list(folder)
			files, next, left = append(files, found...), append(next, folders...), left-1
		}
		level = next
	}
	return entriesOf(files)
}

// namedBy returns dir and the directories that a command enters, and the files of variables
// that it names. It does not parse shell syntax, since a wrong path costs only a failed read.
func namedBy(command []string, dir string) (dirs, files []string) {
	words := strings.FieldsFunc(strings.Join(command, " "), func(r rune) bool { return strings.ContainsRune(" \t\n\"';&|()<=", r) })
	home, _ := os.UserHomeDir()
	expand := strings.NewReplacer("~/", home+"/", "$HOME/", home+"/", "${HOME}/", home+"/")
	dirs, previous := []string{dir}, ""
	for _, word := range words[:min(len(words), maxWords)] {
		// The command may have left the last directory again, as a subshell does.
		paths := []string{filepath.Join(dir, word), filepath.Join(dirs[len(dirs)-1], word)}
		if path := expand.Replace(word); filepath.IsAbs(path) {
			paths = []string{path}
		}
		if slices.Contains(enteringWords, previous) {
			dirs = append(dirs, slices.Compact(paths)...)
		} else if slices.Contains(loadingWords, previous) || isDotenv(filepath.Base(word)) {
			files = append(files, paths...)
		}
		previous = word
	}
	return dirs, files
}

// isDotenv leaves out templates, whose values are made up and are often plain words.
func isDotenv(name string) bool {
	name = strings.ToLower(name)
	if name != ".envrc" && !strings.HasPrefix(name, ".env.") && !strings.HasSuffix(name, ".env") {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "."), func(part string) bool {
		return slices.Contains([]string{"example", "sample", "template", "dist"}, part)
	})
}
