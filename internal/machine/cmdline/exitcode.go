package cmdline

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// chores are commands beside preparations and filters whose failure is not that of the line's work.
var chores = []string{".", "source", "rm", "touch", "kill", "pkill", "wait", "yes", "date", "pwd", "ls", "test", "[", "false", "trap"}

// A Cover is a command whose exit code can stand in for that of a shell line's
// work, as that of tail does in `go test | tail`.
type Cover struct {
	// Program is its name if this package knows it, so it is never a stranger's text. It is empty otherwise.
	Program string
	// Always is false for a command that runs only after a failure, as in `make || true`.
	Always bool
}

// CoverOf reports whether a shell line can exit with 0 although some of its work has failed, and names the command that hides it.
func CoverOf(line string) (cover Cover, found bool) {
	var r coverReader
	r.line(line)
	return r.cover, r.found
}

type coverReader struct {
	cover Cover
	found bool
	// errexit and pipefail follow the line's set commands.
	errexit, pipefail bool
}

// line reads a shell line. Like the methods below, it reports whether the text does any work.
func (r *coverReader) line(text string) (works bool) {
	file := parse(text)
	return file == nil || r.statements(file.Stmts)
}

func (r *coverReader) statements(all []*syntax.Stmt) (works bool) {
	before, hidden := *r, false
	for i, s := range all {
		stepWorks := r.statement(s)
		works = works || stepWorks
		hidden = hidden || stepWorks && i < len(all)-1 && (!r.errexit || s.Background)
	}
	switch {
	case len(all) > 0 && passesCodeOn(all[len(all)-1]):
		r.cover, r.found = before.cover, before.found
	case hidden:
		r.hide(all[len(all)-1], true)
	}
	return works
}

func (r *coverReader) statement(s *syntax.Stmt) (works bool) {
	switch command := s.Cmd.(type) {
	case *syntax.CallExpr:
		return r.call(command)
	case *syntax.BinaryCmd:
		first, second := r.statement(command.X), r.statement(command.Y)
		switch {
		case !first || command.Op == syntax.AndStmt:
		case command.Op == syntax.OrStmt && !fails(command.Y):
			r.hide(command.Y, false)
		case command.Op != syntax.OrStmt && !r.pipefail:
			r.hide(command.Y, true)
		}
		return first || second
	case *syntax.Block:
		return r.statements(command.Stmts)
	case *syntax.Subshell:
		return r.statements(command.Stmts)
	case *syntax.TimeClause:
		return command.Stmt != nil && r.statement(command.Stmt)
	case *syntax.IfClause:
		for ; command != nil; command = command.Else {
			if r.statements(command.Cond) && (command.Else == nil || !slices.ContainsFunc(command.Else.Then, fails)) {
				r.hide(s, true)
			}
			works = r.statements(command.Then) || works
		}
		return works
	case *syntax.ForClause:
		return r.loop(s, command.Do)
	case *syntax.WhileClause:
		return r.loop(s, command.Do)
	}
	return false
}

// loop reads the body of a loop, whose exit code is only that of its last round.
func (r *coverReader) loop(s *syntax.Stmt, body []*syntax.Stmt) (works bool) {
	if works = r.statements(body); works && !r.errexit && !fails(body[len(body)-1]) {
		r.hide(s, true)
	}
	return works
}

func (r *coverReader) call(call *syntax.CallExpr) (works bool) {
	words := plainWords(call)
	if line, ok := shellLine(words); ok {
		inner := coverReader{cover: r.cover, found: r.found, errexit: strings.Contains(words[1], "e")}
		works = inner.line(line)
		r.cover, r.found = inner.cover, inner.found
		return works
	}
	if len(words) > 0 && words[0] == "set" {
		for i, word := range words[1:] {
			switch on := strings.HasPrefix(words[i], "-"); {
			case word == "pipefail":
				r.pipefail = on
			case word == "errexit":
				r.errexit = on
			case strings.IndexAny(word, "-+") == 0 && strings.Contains(word, "e"):
				r.errexit = word[0] == '-'
			}
		}
	}
	return len(words) > 0 && !isMinor(words[0])
}

func (r *coverReader) hide(by *syntax.Stmt, always bool) {
	r.cover, r.found = Cover{Always: always}, true
	if words := lastCall(by); len(words) > 0 && isMinor(words[0]) {
		r.cover.Program = filepath.Base(words[0])
	}
}

func isMinor(program string) bool {
	name := filepath.Base(program)
	return slices.Contains(preparations, name) || slices.Contains(filters, name) || slices.Contains(chores, name)
}

// lastCall returns the words of the command that a statement ends with, if it is a simple one.
func lastCall(s *syntax.Stmt) []string {
	switch command := s.Cmd.(type) {
	case *syntax.CallExpr:
		return plainWords(command)
	case *syntax.BinaryCmd:
		return lastCall(command.Y)
	case *syntax.Block:
		return lastCall(command.Stmts[len(command.Stmts)-1])
	case *syntax.Subshell:
		return lastCall(command.Stmts[len(command.Stmts)-1])
	}
	return nil
}

// fails accepts a statement that ends by passing a failure on, such as `{ echo broken; exit 1; }`.
func fails(s *syntax.Stmt) bool {
	words := lastCall(s)
	return len(words) > 0 && (words[0] == "false" || words[0] == "exit" && !slices.Contains(words, "0"))
}

// passesCodeOn accepts `exit $status` and the like, with which a line chooses its own exit code.
func passesCodeOn(s *syntax.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 2 && call.Args[0].Lit() == "exit" && call.Args[1].Lit() == ""
}

// plainWords takes the quotes off a call's words, and leaves out what a shell would expand.
func plainWords(call *syntax.CallExpr) []string {
	var words []string
	for _, arg := range call.Args {
		words = append(words, new(lineReader).word(arg.Parts))
	}
	return words
}
