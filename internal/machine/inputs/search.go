package inputs

import (
	"bytes"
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
}

// searcher reads the code of a job's inputs. What it finds can only make more files count.
type searcher struct {
	*query
	language
	// path is told where an anchored path leads, and word of every other word. Both may be nil.
	path func(target string)
	word func(file, word string, quoted, inImport bool)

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
	s.searchWords(file, text)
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

func (s *searcher) searchWords(file, text string) {
	// The paths in settings are relative to their file.
	isSettings := isManifest(file) || strings.HasPrefix(filepath.Base(file), "tsconfig")
	inList := false
	for line := range strings.Lines(text) {
		inImport := inList || strings.Contains(line, "import ")
		inList = inImport && (inList || strings.Contains(line, "(")) && !strings.Contains(line, ")") || inImport && strings.Contains(line, `\`)
		for start := 0; start < len(line); start++ {
			end := start
			for end < len(line) && isWordByte(line[end]) {
				end++
			}
			if end == start {
				continue
			}
			word, before := line[start:end], line[:start]
			quoted := start > 0 && isQuote(line[start-1]) || end < len(line) && isQuote(line[end])
			start = end
			switch goesUp := strings.Contains(word, "..") && strings.Contains("/"+word+"/", "/../") && (quoted || word != ".."); {
			// A link in a comment leads to documentation.
			case goesUp && strings.Contains(before, "//") && (strings.HasSuffix(before, "](") || strings.HasSuffix(before, "]: ")):
			case goesUp && s.path != nil && (isSettings || s.isAnchored(before, word, line[end:])):
				s.path(filepath.Join(filepath.Dir(file), word))
			case goesUp, slices.Contains(s.plan.Leads, strings.TrimPrefix(word, "process.env.")):
				s.leaves(file)
			case s.word != nil:
				s.word(file, word, quoted, inImport)
			}
		}
	}
}

// isAnchored reports whether a path is relative to its file, and is not joined to another piece.
func (s *searcher) isAnchored(before, word, after string) bool {
	before = strings.TrimRight(before, "\"'` (,")
	isWhole := after != "" && isQuote(after[0]) && !strings.HasPrefix(strings.TrimLeft(after[1:], " "), "+")
	inPieces := strings.HasSuffix(before, "__dirname") && (word == ".." || strings.HasPrefix(after[min(1, len(after)):], ","))
	return isWhole && !inPieces && slices.ContainsFunc(s.anchors, func(anchor string) bool { return strings.HasSuffix(before, anchor) })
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
		if start := strings.TrimSpace(line); !strings.HasPrefix(start, "// ") && !strings.HasPrefix(start, "# ") {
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

func isManifest(file string) bool {
	return filepath.Base(file) == "package.json" || filepath.Base(file) == "pyproject.toml"
}

func isWordByte(c byte) bool {
	return c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '.' || c == '/' || c == '-' || c == '_' || c == '@'
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }
