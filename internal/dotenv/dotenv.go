// Package dotenv reads the .env files that a job may load, so that their values can be masked.
package dotenv

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/subosito/gotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxBytes is how much of a file is read.
	maxBytes = 1 << 20
	// maxNames is how many of a directory's names are looked at, since a job may
	// run among a million files. The usual names are tried whatever the listing holds.
	maxNames = 2000
)

var usualNames = []string{".env", ".env.local", ".env.development", ".env.test", ".env.production"}

// Around returns the NAME=VALUE entries of the .env files in dir and in the root
// of its repository. Programs disagree on how to read such files, so a name comes
// once for each reading. A file that cannot be read has no entries.
func Around(dir string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	var entries []string
	for _, dir := range slices.Compact([]string{dir, repositoryRoot(dir)}) {
		for _, name := range namesIn(dir) {
			entries = append(entries, parse(read(filepath.Join(dir, name)))...)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}

// repositoryRoot returns dir itself if it is in no repository. It does not ask
// git, which would add a process to each job's way to its notice.
func repositoryRoot(dir string) string {
	for root := dir; ; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return root
		}
		if root == filepath.Dir(root) {
			return dir
		}
	}
}

func namesIn(dir string) []string {
	listing, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return usualNames
	}
	defer listing.Close()
	names, _ := listing.Readdirnames(maxNames)
	if len(names) == maxNames {
		names = append(names, usualNames...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isDotenv(strings.ToLower(name)) })
}

// isDotenv leaves out templates, whose values are made up and are often plain words.
func isDotenv(name string) bool {
	isTemplate := slices.ContainsFunc(strings.Split(name, "."), func(part string) bool {
		return slices.Contains([]string{"example", "sample", "template", "dist"}, part)
	})
	return !isTemplate && (name == ".envrc" || strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env"))
}

func read(path string) string {
	// A password manager may serve the file through a pipe, and ask the user whenever it is opened.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(transform.NewReader(io.LimitReader(file, maxBytes), unicode.BOMOverride(transform.Nop)))
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}

// Some programs take $ for a variable, # for a comment and \ for an escape, and
// others keep them. Private characters stand in for them while the library reads.
var (
	keepDollars = strings.NewReplacer(`\$`, "\ue000", "$", "\ue000")
	keepAll     = strings.NewReplacer("$", "\ue000", "#", "\ue001", `\`, "\ue002")
	putBack     = strings.NewReplacer("\ue000", "$", "\ue001", "#", "\ue002", `\`)
)

func parse(text string) []string {
	var entries []string
	add := func(text string) (ok bool) {
		values, err := gotenv.Unmarshal(text)
		for name, value := range values {
			entries = append(entries, name+"="+putBack.Replace(value))
		}
		return err == nil && len(values) > 0
	}
	lines := strings.Split(text, "\n")
	// The library stops at a bad line and keeps only a name's last value, so it gets one entry at a time.
	for i := range lines {
		// A value that was commented out may still be valid, and `cat` prints it.
		line := strings.TrimLeft(lines[i], "# \t")
		name, value, isEntry := strings.Cut(line, "=")
		if !isEntry && !strings.Contains(line, ":") {
			continue
		}
		if strings.ContainsAny(value, `#\$`) && !strings.Contains(value, " #") {
			add(keepAll.Replace(line))
		}
		if add(keepDollars.Replace(line)) || !isEntry {
			continue
		}
		if end := closingLine(lines, i, strings.TrimSpace(value)); end > i {
			add(keepDollars.Replace(strings.Join(lines[i:end+1], "\n")))
		}
		entries = append(entries, strings.TrimSpace(name)+"="+strings.Trim(value, `"' `))
	}
	return entries
}

// closingLine returns the line on which a quoted value that starts on line i ends, or i.
func closingLine(lines []string, i int, value string) int {
	const maxLines = 200
	if !strings.HasPrefix(value, `"`) && !strings.HasPrefix(value, "'") {
		return i
	}
	return i + 1 + slices.IndexFunc(lines[i+1:min(len(lines), i+maxLines)], func(line string) bool { return strings.Contains(line, value[:1]) })
}
