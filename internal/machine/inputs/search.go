package inputs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/regular"
)

// Past these limits the project's code is not searched, and every file counts.
const (
	maxFileBytes     = 8 << 20
	maxSearchedBytes = 256 << 20
)

// language holds the words by which code can leave its inputs.
type language struct {
	// programs start another program, and climbs find a directory above.
	programs, climbs []string
	// here tells where the code is, and up goes to a parent. Only the two together climb.
	here, up []string
	// idioms only take a file's own directory, and so do not go up.
	idioms *strings.Replacer
	// anchors come just before a path that is relative to the file, as in an import.
	anchors []string
	// quotes are those around a string, if not all three kinds are.
	quotes string
}

// word is a name or a path in a file.
type word struct {
	file, text string
	// runs says that the file is code that the job runs.
	runs, quoted, inImport bool
	// goesUp is set for a path with "..". It is whole if it is joined to no further piece.
	goesUp, isWhole, isAnchored bool
}

// mayBePath reports whether the job may open, or load, what the word names.
func (w word) mayBePath() bool { return w.quoted && w.runs || !IsCode(w.file) }

// searcher reads the code of a job's inputs. What it finds can only make more files count.
type searcher struct {
	*query
	language
	follow func(word)

	sawHere bool
	goesUp  string
}

// search reads one file. runs says that its code is run, and not only compiled.
func (s *searcher) search(ctx context.Context, file string, runs bool) error {
	if oneOf(strings.ToLower(filepath.Ext(file)), ".md .markdown .rst .png .jpg .gif .svg .map .lock") || oneOf(filepath.Base(file), "Cargo.toml "+nodeLocks) {
		return nil
	}
	data := content(file)
	if s.bytes += len(data); s.bytes > maxSearchedBytes || len(data) == maxFileBytes && IsCode(file) || ctx.Err() != nil {
		return errors.New("there is too much code to search")
	}
	if !IsCode(file) && bytes.IndexByte(data, 0) >= 0 {
		return nil
	}
	s.searchText(file, withoutRemarks(file, data), runs && (IsCode(file) || filepath.Ext(file) == ".sh"))
	return nil
}

func (s *searcher) searchText(file, text string, runs bool) {
	has := func(words []string) bool {
		return runs && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	if has(s.programs) {
		s.reaches(s.shown(file) + " may start a program")
	}
	if s.sawHere = s.sawHere || has(s.here); has(s.climbs) || strings.Contains(text, s.Root) {
		s.leaves(file)
	}
	s.searchWords(file, text, runs)
	if s.idioms != nil {
		text = s.idioms.Replace(text)
	}
	if s.goesUp == "" && has(s.up) {
		s.goesUp = file
	}
	if s.sawHere && s.goesUp != "" {
		s.leaves(s.goesUp)
	}
}

func (s *searcher) leaves(file string) { s.reaches(s.shown(file) + " may read other files by a path") }

func (s *searcher) searchWords(file, text string, runs bool) {
	quotes := `"'` + "`"
	if IsCode(file) {
		quotes = cmp.Or(s.quotes, quotes)
	}
	isQuoteAt := func(line string, i int) bool {
		return i >= 0 && i < len(line) && strings.IndexByte(quotes, line[i]) >= 0
	}
	inList := false
	for line := range strings.Lines(text) {
		inImport := inList || strings.Contains(line, "import ")
		inList = inImport && (inList || strings.Contains(line, "(")) && !strings.Contains(line, ")") || inImport && strings.Contains(line, `\`)
		var end int
		for start := 0; start < len(line); start = end + 1 {
			for end = start; end < len(line) && isWordByte(line[end]); {
				end++
			}
			w := word{file: file, text: line[start:end], runs: runs, inImport: inImport, quoted: isQuoteAt(line, start-1) || isQuoteAt(line, end)}
			if strings.Contains(w.text, "..") && strings.Contains("/"+w.text+"/", "/../") && (w.quoted || w.text != "..") {
				before := strings.TrimRight(line[:start], quotes+" (")
				// A link in a comment leads to documentation.
				w.goesUp = !strings.Contains(before, "//") || !strings.HasSuffix(strings.TrimSuffix(before, ":"), "]")
				w.isWhole = isQuoteAt(line, end) && !strings.HasPrefix(strings.TrimLeft(line[end+1:], " "), "+")
				w.isAnchored = slices.ContainsFunc(s.anchors, func(anchor string) bool { return strings.HasSuffix(before, anchor) })
			}
			if slices.Contains(s.plan.Leads, strings.TrimPrefix(w.text, "process.env.")) {
				s.leaves(file)
			} else if w.text != "" {
				s.follow(w)
			}
		}
	}
}

// withoutRemarks leaves out whole-line comments, and the parts of a manifest that no check reads.
// Rust runs the examples in its documentation, and TypeScript follows the references in its own.
func withoutRemarks(file string, data []byte) string {
	switch name := filepath.Base(file); {
	case name == "package.json":
		return readPackage(data).searched
	case name == "pyproject.toml":
		return readProject(data).searched
	case !IsCode(file):
		return string(data)
	}
	var text strings.Builder
	for line := range strings.Lines(string(data)) {
		if start := strings.TrimSpace(line); !strings.HasPrefix(start, "// ") && !strings.HasPrefix(start, "# ") && !strings.HasPrefix(start, "//go:generate ") {
			text.WriteString(line)
		}
	}
	return text.String()
}

// content is empty for a file that cannot be read, as it is for the job.
func content(file string) []byte {
	data, _ := regular.Read(file, maxFileBytes)
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

func isWordByte(c byte) bool {
	return c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '.' || c == '/' || c == '-' || c == '_' || c == '@'
}
