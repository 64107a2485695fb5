package cmdline

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

var (
	shells = []string{"sh", "bash", "dash", "zsh"}
	// preparations read none of a project's files, and say nothing of what a line is for.
	preparations = []string{"cd", "set", "unset", "ulimit", "echo", "printf", "true", ":", "exit", "mkdir", "sleep"}
	// filters only reshape what comes down a pipe.
	filters = []string{"tee", "tail", "head", "grep", "sed", "awk", "sort", "uniq", "cut", "tr", "wc", "cat", "jq"}

	lineOption = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-[a-z]*c$`) })
)

// shellLine returns the line of a command such as sh -c LINE.
func shellLine(words []string) (string, bool) {
	if len(words) != 3 || !slices.Contains(shells, words[0]) || !lineOption().MatchString(words[1]) {
		return "", false
	}
	return words[2], true
}

// parse returns nil for a line that is too long, or is not valid.
func parse(line string) *syntax.File {
	if len(line) <= maxLineBytes {
		if file, err := syntax.NewParser().Parse(strings.NewReader(line), ""); err == nil {
			return file
		}
	}
	return nil
}

func (r *reader) line(text, dir string) Command {
	file := parse(text)
	if file == nil {
		return Command{Unknown: true}
	}
	l := lineReader{reader: r, text: text, line: Command{Dir: dir, Line: text}, dir: dir}
	l.statements(file.Stmts)
	return l.line
}

// lineReader gathers the commands of one shell line.
type lineReader struct {
	*reader
	text string
	line Command
	// dir follows the line's cd commands.
	dir string
}

func (l *lineReader) statements(all []*syntax.Stmt) {
	for _, s := range all {
		l.statement(s, false)
	}
}

// statement reads one statement. piped says that its input is another's output.
func (l *lineReader) statement(s *syntax.Stmt, piped bool) {
	dir, parts := l.dir, len(l.line.Parts)
	switch command := s.Cmd.(type) {
	case *syntax.CallExpr:
		l.call(command, piped)
	case *syntax.BinaryCmd:
		l.statement(command.X, piped)
		l.statement(command.Y, (command.Op == syntax.Pipe || command.Op == syntax.PipeAll) && len(l.line.Parts) > parts)
	case *syntax.Block:
		l.statements(command.Stmts)
	case *syntax.Subshell:
		l.statements(command.Stmts)
		l.dir = dir
	case *syntax.TimeClause:
		if command.Stmt != nil {
			l.statement(command.Stmt, piped)
		}
	case *syntax.DeclClause:
	default:
		l.line.Parts = append(l.line.Parts, Command{Unknown: true})
	}
	// What echo writes is an edit, and no program's report.
	if !piped && len(l.line.Parts) == parts {
		return
	}
	for _, redirect := range s.Redirs {
		switch redirect.Op {
		case syntax.RdrOut, syntax.RdrAll:
			l.line.Files = appendFile(l.line.Files, dir, l.word(redirect.Word.Parts))
		case syntax.AppOut, syntax.AppAll:
			l.line.Appended = appendFile(l.line.Appended, dir, l.word(redirect.Word.Parts))
		default:
		}
	}
}

func (l *lineReader) call(call *syntax.CallExpr, piped bool) {
	var words []string
	for _, arg := range call.Args {
		words = append(words, l.word(arg.Parts))
	}
	switch {
	case len(words) == 0:
	case words[0] == "cd" && len(words) == 2:
		l.dir = resolve(l.dir, words[1])
	case words[0] == "cd":
		l.dir = ""
	case piped && words[0] == "tee":
		files := &l.line.Files
		if slices.Contains(words, "-a") || slices.Contains(words, "--append") {
			files = &l.line.Appended
		}
		for _, name := range words[1:] {
			if !strings.HasPrefix(name, "-") {
				*files = appendFile(*files, l.dir, name)
			}
		}
	case piped && slices.Contains(filters, words[0]), slices.Contains(preparations, words[0]):
	case (words[0] == "." || words[0] == "source") && len(words) == 2 && strings.HasSuffix(words[1], "/bin/activate"):
	default:
		l.line.Parts = append(l.line.Parts, l.command(words, l.dir))
	}
}

// word takes the quotes off. Whatever a shell would expand stays as it is written.
func (l *lineReader) word(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(part.Value)
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(l.word(part.Parts))
		default:
			end := min(part.End().Offset(), uint(len(l.text)))
			word.WriteString(l.text[min(part.Pos().Offset(), end):end])
		}
	}
	return word.String()
}
