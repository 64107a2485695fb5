// Package cmdline reads a job's command line as far as it can without running
// it: the programs behind wrappers, shell lines and package scripts, and the
// files that it sends output to.
package cmdline

import (
	"path/filepath"
	"slices"
	"strings"
)

// Limits on the reading of one job's command. Past them it is not understood.
const (
	maxLineBytes = 16 << 10
	maxCommands  = 100
)

// Command is a program with its arguments, or a shell line.
type Command struct {
	// Forms are the command as it was written, and then without each of its
	// wrappers. A shell line has none.
	Forms [][]string
	// Dir is where it runs, or empty if that is not known.
	Dir string
	// Parts are the commands of the shell line or package script that it runs,
	// less those that only prepare for the others or filter their output.
	Parts []Command
	// Line is the text of a shell line, with its variables and redirections.
	Line string
	// Files are the absolute paths that the shell, or tee, empties and writes its
	// output to. Appended are those that it adds its output to.
	Files, Appended []string
	// Unknown marks a loop, a condition or anything else that was not understood.
	Unknown bool
}

// Read reads a job's command. With shell, argv is joined into one line.
func Read(argv []string, shell bool, dir string) Command {
	var r reader
	if shell {
		return r.line(strings.Join(argv, " "), dir)
	}
	return r.command(argv, dir)
}

// reader counts the commands so far, since package scripts can call each other.
type reader struct{ commands int }

func (r *reader) command(words []string, dir string) Command {
	if r.commands++; r.commands > maxCommands || len(words) == 0 {
		return Command{Unknown: true}
	}
	c := Command{Dir: dir}
	for ; len(words) > 0 && len(c.Forms) < maxCommands; words = unwrap(words, dir) {
		c.Forms = append(c.Forms, words)
		if plain := withPlainName(words); !slices.Equal(plain, words) {
			c.Forms, words = append(c.Forms, plain), plain
		}
	}
	if line, ok := shellLine(c.Words()); ok {
		c.Parts = []Command{r.line(line, dir)}
	} else if lines, packageDir := scriptLines(c.Words(), dir); len(lines) > 0 {
		for _, line := range lines {
			c.Parts = append(c.Parts, r.line(line, packageDir))
		}
	}
	return c
}

// Words returns the program that does the work, with its arguments.
func (c Command) Words() []string {
	if len(c.Forms) == 0 {
		return nil
	}
	return c.Forms[len(c.Forms)-1]
}

// All returns the command and its parts, at every depth.
func (c Command) All() []Command {
	all := []Command{c}
	for _, part := range c.Parts {
		all = append(all, part.All()...)
	}
	return all
}

// Arguments returns the words of the command and of all its parts, and the text of each shell line.
func (c Command) Arguments() []string {
	var words []string
	for _, part := range c.All() {
		if len(part.Forms) > 0 {
			words = append(words, part.Forms[0]...)
		} else {
			words = append(words, part.Line)
		}
	}
	return words
}

// FilesNamedBy returns the absolute paths that follow any of the options, as in
// "--out x" or "--out=x". An option that ends in a colon is a prefix of its path.
func (c Command) FilesNamedBy(options []string) []string {
	var files []string
	words := c.Words()
	for i, word := range words {
		for _, option := range options {
			if !strings.HasSuffix(option, ":") {
				if word == option && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
					files = appendFile(files, c.Dir, words[i+1])
				}
				option += "="
			}
			if name, ok := strings.CutPrefix(word, option); ok {
				files = appendFile(files, c.Dir, name)
			}
		}
	}
	return files
}

// appendFile adds a path if it is plain, and can be no directory that the job works in.
func appendFile(files []string, dir, name string) []string {
	path := resolve(dir, name)
	if path == "" || path == "/" || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(dir+"/", path+"/") {
		return files
	}
	return append(files, path)
}

// resolve returns the absolute path of a name in dir, or "" if only a shell could tell.
func resolve(dir, name string) string {
	switch {
	case name == "" || name == "-" || name[0] == '~' || strings.ContainsAny(name, "$`*?[{\\"):
		return ""
	case filepath.IsAbs(name):
		return filepath.Clean(name)
	case dir == "":
		return ""
	}
	return filepath.Join(dir, name)
}
