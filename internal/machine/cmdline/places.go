package cmdline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// Places says where a command does its work. All paths are absolute, and need not exist.
type Places struct {
	// Dirs are the directories in which its programs run.
	Dirs []string
	// Unknown is set if a program also runs in a directory that only a running shell could tell.
	Unknown bool
	// Paths are what its arguments may name.
	Paths []string
}

// dirOptions are the options by which a program goes to another directory before it
// does anything. With one that is missing here, both places count.
var dirOptions = map[string][]string{
	"make": {"-C", "--directory"}, "gmake": {"-C", "--directory"}, "ninja": {"-C"}, "env": {"-C", "--chdir"},
	"go": {"-C"}, "git": {"-C"}, "cargo": {"-C"}, "terraform": {"-chdir"}, "tofu": {"-chdir"},
	"npm": {"--prefix", "-C"}, "pnpm": {"-C", "--dir"}, "yarn": {"--cwd"}, "bun": {"--cwd"},
	"uv": {"--directory"}, "poetry": {"-C", "--directory"}, "composer": {"--working-dir"},
}

// tests are the shell's own conditions, which do no work.
var tests = []string{"[", "test", "false"}

// FindPlaces reads where a job's command works, if it starts in dir with this environment.
func FindPlaces(argv []string, shell bool, dir string, env program.Env) Places {
	var f placeFinder
	w := &walker{env: env, dir: dir, program: f.program, redirect: func(op syntax.RedirOperator, path string) {
		if op == syntax.RdrIn {
			f.Paths = append(f.Paths, path)
		}
	}}
	if shell {
		f.line(w, strings.Join(argv, " "))
	} else if len(argv) > 0 {
		f.program(w, argv, false)
	}
	if len(f.Dirs) == 0 && !f.Unknown {
		f.worksIn(w.dir)
	}
	return f.Places
}

type placeFinder struct {
	Places
	// lines counts the shell lines so far, since package scripts can call each other.
	lines int
}

func (f *placeFinder) worksIn(dir string) {
	if dir == "" {
		f.Unknown = true
	} else if !slices.Contains(f.Dirs, dir) {
		f.Dirs = append(f.Dirs, dir)
	}
}

func (f *placeFinder) line(w *walker, text string) {
	if f.lines++; f.lines > maxCommands {
		f.worksIn(w.dir)
		return
	}
	w.line(text)
}

func (f *placeFinder) program(outer *walker, words []string, piped bool) {
	if slices.Contains(preparations, words[0]) || slices.Contains(tests, words[0]) || piped && slices.Contains(filters, words[0]) {
		return
	}
	w := outer.subshell()
	// Each round takes off one wrapper, such as env or timeout.
	for range maxCommands {
		first := words[0]
		words = w.followOptions(withPlainName(words))
		inner := unwrap(words, w.dir)
		if len(inner) == 0 {
			f.Paths = append(f.Paths, w.paths(append([]string{first}, words[1:]...))...)
			break
		}
		words = inner
	}
	if line, ok := shellLine(words); ok {
		if f.line(w, line); len(f.Dirs) == 0 {
			f.worksIn(w.dir)
		}
		return
	}
	f.worksIn(w.dir)
	lines, packageDir := scriptLines(words, w.dir)
	for _, line := range lines {
		script := w.subshell()
		script.dir = packageDir
		f.line(script, line)
	}
}

// followOptions goes where the program's options send it, and returns its other words.
func (w *walker) followOptions(words []string) []string {
	options, rest := dirOptions[words[0]], words[:1:1]
	for i := 1; i < len(words); i++ {
		name, value, joined := strings.Cut(words[i], "=")
		switch word := words[i]; {
		// What follows is another program's, or means something else, as in git commit -C.
		case word == "--", !strings.HasPrefix(word, "-") && !joined && (words[0] == "env" || words[0] == "git"):
			return append(rest, words[i:]...)
		case joined && slices.Contains(options, name):
			w.dir = w.path(value)
		case slices.Contains(options, word) && i+1 < len(words):
			i++
			w.dir = w.path(words[i])
		case len(word) > 2 && strings.HasPrefix(word, "-C") && slices.Contains(options, "-C") && words[0] != "cargo":
			w.dir = w.path(word[2:])
		default:
			rest = append(rest, word)
		}
	}
	return rest
}

// copiers write only to their last operand, unless an option names a directory.
var copiers = []string{"cp", "mv", "install", "ln", "rsync", "scp"}

// FindTargets returns the absolute paths that a shell line names and may overwrite.
func FindTargets(line, dir string, env program.Env) []string {
	var targets []string
	w := &walker{env: env, dir: dir}
	w.redirect = func(op syntax.RedirOperator, path string) {
		if slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.RdrAll, syntax.RdrClob, syntax.RdrInOut}, op) {
			targets = append(targets, path)
		}
	}
	w.program = func(w *walker, words []string, _ bool) {
		name, args := filepath.Base(words[0]), words[1:]
		inner, isLine := shellLine(withPlainName(words))
		switch {
		case isLine && len(inner) < len(line):
			targets = append(targets, FindTargets(inner, w.dir, env)...)
		case slices.Contains(preparations, name) || slices.Contains(tests, name) || name == "cat":
		case slices.Contains(copiers, name) && len(args) > 0 && !slices.ContainsFunc(args, isTargetOption) && !strings.HasPrefix(args[len(args)-1], "-"):
			targets = append(targets, w.paths(args[len(args)-1:])...)
		default:
			for _, arg := range args {
				// The paths are stored, and the value of a variable that names no file may be a secret.
				targets = append(targets, slices.DeleteFunc(w.paths([]string{arg}), func(path string) bool {
					_, err := os.Lstat(path)
					return err != nil && !strings.Contains(line, filepath.Base(path))
				})...)
			}
		}
	}
	w.line(line)
	slices.Sort(targets)
	return slices.Compact(targets)
}

func isTargetOption(word string) bool {
	return word == "-t" || strings.HasPrefix(word, "--target-directory")
}
