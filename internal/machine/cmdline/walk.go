package cmdline

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// unknownWord stands for a word whose value only a running shell could tell. No real word holds a NUL.
const unknownWord = "\x00"

// walker goes through a shell line in order, and follows its directory and its variables.
type walker struct {
	// program is told of each program that runs, and redirect of each file that the shell opens.
	program  func(w *walker, words []string, piped bool)
	redirect func(op syntax.RedirOperator, path string)

	env program.Env
	// assigned holds the variables that the line has set.
	assigned map[string]string
	// dir is empty when it is not known. earlier holds the directories that were left, the latest last.
	dir     string
	earlier []string
}

// subshell returns a walker whose changes of directory and variables do not reach w.
func (w *walker) subshell() *walker {
	inner := *w
	inner.assigned, inner.earlier = maps.Clone(w.assigned), slices.Clone(w.earlier)
	return &inner
}

// line walks a shell line. One that is too long, or does not parse, is taken for one program.
func (w *walker) line(text string) {
	if file := parse(text); file != nil {
		w.walk(file)
	} else {
		w.program(w, []string{unknownWord}, false)
	}
}

func (w *walker) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
			if node != root {
				w.subshell().walk(node)
				return false
			}
		case *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
			if node != root {
				w.branch(node)
				return false
			}
		case *syntax.BinaryCmd:
			if call, plain := node.Y.Cmd.(*syntax.CallExpr); plain && (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) {
				w.subshell().walk(node.X)
				w.redirects(node.Y)
				w.subshell().call(call, true)
				return false
			}
		case *syntax.Stmt:
			w.redirects(node)
		case *syntax.CallExpr:
			w.call(node, false)
			return false
		case *syntax.WordIter:
			w.assign(node.Name.Value, unknownWord)
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				w.assign(node.Name.Value, strings.Join(w.words(node.Value), " "))
			}
		}
		return true
	})
}

// branch walks what may run once, often or never. What it changes is unknown afterwards.
func (w *walker) branch(node syntax.Node) {
	inner := w.subshell()
	if inner.walk(node); inner.dir != w.dir {
		w.dir = ""
	}
	for name, value := range inner.assigned {
		if value != w.assigned[name] {
			w.assign(name, unknownWord)
		}
	}
}

func (w *walker) redirects(s *syntax.Stmt) {
	for _, redirect := range s.Redirs {
		for _, word := range w.words(redirect.Word) {
			if path := w.path(word); path != "" {
				w.redirect(redirect.Op, path)
			}
		}
	}
}

func (w *walker) call(call *syntax.CallExpr, piped bool) {
	for _, arg := range call.Args {
		w.walk(arg)
	}
	switch words := w.words(call.Args...); {
	case len(words) == 0:
		for _, assign := range call.Assigns {
			w.walk(assign)
		}
	case words[0] == "cd" || words[0] == "pushd" || words[0] == "popd":
		w.changeDir(words)
	default:
		w.program(w, words, piped)
	}
}

func (w *walker) changeDir(words []string) {
	operands := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return len(word) > 1 && word[0] == '-' })
	switch last := len(w.earlier) - 1; {
	case words[0] != "popd" && len(operands) == 0:
		w.earlier, w.dir = append(w.earlier, w.dir), w.path(w.env.Get("HOME"))
	case words[0] != "popd" && operands[0] != "-":
		w.earlier, w.dir = append(w.earlier, w.dir), w.path(operands[0])
	case last < 0:
		w.dir = ""
	default:
		w.earlier, w.dir = w.earlier[:last], w.earlier[last]
	}
}

func (w *walker) assign(name, value string) {
	if w.assigned == nil {
		w.assigned = map[string]string{}
	}
	// A line that doubles a variable again and again must not fill the memory.
	if len(value) > maxLineBytes {
		value = unknownWord
	}
	w.assigned[name] = value
}

func (w *walker) variable(name string) string {
	if value, set := w.assigned[name]; set {
		return value
	}
	if name == "PWD" {
		return w.dir
	}
	return w.env.Get(name)
}

// words expands as the shell would, but runs nothing and reads no directory.
func (w *walker) words(all ...*syntax.Word) []string {
	config := &expand.Config{
		Env: expand.FuncEnviron(w.variable), NoUnset: true,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", errors.ErrUnsupported },
	}
	var words []string
	for _, word := range all {
		fields := []string{unknownWord}
		// Braces can stand for millions of words.
		if !syntax.SplitBraces(&syntax.Word{Parts: slices.Clone(word.Parts)}) {
			if expanded, err := expand.Fields(config, word); err == nil {
				fields = expanded
			}
		}
		words = append(words, fields...)
	}
	return words
}

// path returns the absolute path that a word names, or "" if that is not known.
func (w *walker) path(word string) string {
	switch {
	case word == "" || strings.ContainsAny(word, unknownWord+"*?\n"):
		return ""
	case filepath.IsAbs(word):
		return filepath.Clean(word)
	case w.dir == "":
		return ""
	}
	return filepath.Join(w.dir, word)
}

// paths returns what the words may name, also as the value in --option=value or NAME=value.
func (w *walker) paths(words []string) []string {
	var paths []string
	for _, word := range words {
		if _, value, found := strings.Cut(word, "="); found {
			paths = append(paths, w.path(value))
		}
		if !strings.HasPrefix(word, "-") {
			paths = append(paths, w.path(word))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}
