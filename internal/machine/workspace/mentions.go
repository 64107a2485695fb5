package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// Past these limits a repository's code is not searched, and all its prose counts.
const (
	maxSearchedFiles = 20_000
	maxSearchedBytes = 64 << 20
)

// mentionIndex holds the mentions of prose in a tree's code and configuration.
type mentionIndex struct {
	// current is unset when a file has changed since the last search.
	current bool
	// incomplete is set when the search could not take in every file.
	incomplete bool
	all        []mention
	// codeDirs are the directories that hold code, which may read its neighbours by any name.
	codeDirs map[string]bool
	byFile   map[string]searched
}

type searched struct {
	id       blobID
	mentions []mention
}

var (
	codeExtensions = []string{".go", ".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx", ".rs", ".java", ".kt", ".c", ".cc", ".cpp", ".sh"}
	// slashComments and hashComments say which lines are comments. In a file of any other type, none is.
	slashComments = []string{".go", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".rs", ".java", ".kt", ".kts", ".gradle", ".c", ".h", ".cc", ".cpp", ".hpp"}
	hashComments  = []string{"", ".py", ".sh", ".bash", ".toml", ".cfg", ".ini", ".yml", ".yaml", ".mk", ".cmake", ".txt", ".am"}
	// listsOfFiles are lock files, ignore files and generated metadata, which name files that no test reads.
	listsOfFiles = regexp.MustCompile(`(^|/)(\.[a-z]*ignore|\.gitattributes|\.editorconfig|go\.sum|PKG-INFO|[^/]*\.egg-info/.*|\.cargo-checksum\.json|[^/]*[.-]lock(\.json|\.yaml|b)?|npm-shrinkwrap\.json)$`)
)

// refresh searches the files that have changed since the last search.
func (x *mentionIndex) refresh(ctx context.Context, t *tree) error {
	if x.current {
		return nil
	}
	x.codeDirs = map[string]bool{}
	files, size := map[string]entry{}, int64(0)
	for file := range t.files.paths(func(string) bool { return true }) {
		if dir, name := split(file); hasExtension(name, codeExtensions) && !isSphinxSettings(file) {
			x.codeDirs[dir] = true
		}
		if e := t.files.get(file); isSearched(file, e) {
			files[file], size = e, size+e.size
		}
		if len(files) > maxSearchedFiles || size > maxSearchedBytes {
			*x = mentionIndex{current: true, incomplete: true}
			return nil
		}
	}
	byFile, all, incomplete := map[string]searched{}, map[mention]bool{}, false
	for file, e := range files {
		found, known := x.byFile[file]
		if !known || found.id != e.id {
			if err := ctx.Err(); err != nil {
				return err
			}
			data, err := content(t.abs(file), e)
			if err != nil {
				incomplete = true
				continue
			}
			found = searched{e.id, mentionsIn(file, data)}
		}
		byFile[file] = found
		for _, m := range found.mentions {
			all[m] = true
		}
	}
	x.current, x.incomplete, x.byFile, x.all = !incomplete, incomplete, byFile, slices.Collect(maps.Keys(all))
	return nil
}

// isSphinxSettings reports whether a file only says how the prose beside it is published.
func isSphinxSettings(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return path.Base(file) == "conf.py" && slices.Contains(docsDirs, top)
}

// isSearched leaves out prose, lists of files, and large files that are not code.
func isSearched(file string, e entry) bool {
	if e.kind == symlink {
		return true
	}
	return !isProse(file) && !hasExtension(file, proseExtensions, imageExtensions) && !listsOfFiles.MatchString(file) &&
		(e.size <= smallFileBytes || hasExtension(file, codeExtensions))
}

// mentionsInCall returns the mentions in the words of a command, and in the values of its environment.
func mentionsInCall(words []string, env program.Env) []mention {
	words = slices.Clone(words)
	for _, entry := range env {
		// That variable lists every extension that ls can colour.
		if name, value, _ := strings.Cut(entry, "="); name != "LS_COLORS" {
			words = append(words, value)
		}
	}
	line := strings.Join(words, " ")
	if readsAll(line, false) {
		return []mention{{Word: everything}}
	}
	return appendMentions(nil, line, true, false)
}

var (
	// proseReaders are programs, and options of test runners, that find prose by themselves.
	proseReaders = []string{"ls-files", "--markdown-docs", "--codeblocks", "--check-links", "--ruff", "lychee", "markdownlint", "codespell"}
	// walks go through a whole tree. They count only in a test, since other code seldom walks its own repository.
	walks    = []string{"filepath.Walk", "fs.WalkDir", "os.walk(", "rglob(", "WalkDir::new", "Files.walk", `**/*"`, `**/*'`}
	testPath = regexp.MustCompile(`(?i)test|spec`)
)

// readsAll reports whether a line may lead to any file, without naming one.
func readsAll(line string, inTest bool) bool {
	isInLine := func(word string) bool { return strings.Contains(line, word) }
	return slices.ContainsFunc(proseReaders, isInLine) || inTest && slices.ContainsFunc(walks, isInLine)
}

var (
	// packagingSection starts a part of a manifest that describes the package.
	packagingSection = regexp.MustCompile(`^\[+(package|workspace\.package|project|metadata|options|tool\.(poetry|flit|setuptools|pdm\.build|hatch\.(build|metadata)))[.\]]`)
	manifests        = []string{"Cargo.toml", "Cargo.toml.orig", "pyproject.toml", "setup.cfg"}
	// packagingKeys are those of package.json that no test reads. The scripts that a job runs come with its command.
	packagingKeys = []string{
		"files", "directories", "man", "readme", "license", "description", "keywords", "scripts", "devDependencies", "lint-staged", "auto-changelog", "publishConfig",
	}
	address = regexp.MustCompile(`https?://[^\s"'<>)]+`)
)

// mentionsIn returns the mentions in one file. Where it cannot tell a comment
// from code, it takes it for code, which only makes more files count.
func mentionsIn(file string, data []byte) []mention {
	if bytes.IndexByte(data, 0) >= 0 {
		return nil
	}
	dir, name := split(file)
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if name == "package.json" {
		data = withoutPackaging(data)
	}
	slashes, hashes := hasExtension(name, slashComments), hasExtension(name, hashComments)
	// A shell script or a file of settings needs no quotes around a path.
	unquoted := !slashes && path.Ext(name) != ".py" && path.Ext(name) != ".json"
	packaging, inComment := name == "setup.py" || isSphinxSettings(file), false
	inTest := testPath.MatchString(file)
	var found []mention
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if slashes && !inComment && strings.HasPrefix(line, "/*") {
			line, inComment = line[2:], true
		}
		if inComment {
			var closed bool
			_, line, closed = strings.Cut(line, "*/")
			inComment = !closed
		}
		embedded, embeds := strings.CutPrefix(line, "//go:embed ")
		switch {
		case embeds && dir == "" && slices.ContainsFunc(strings.Fields(embedded), embedsAll):
			found = append(found, mention{Word: everything})
		case embeds:
			found = appendMentions(found, embedded, true, false)
		// Rust runs the examples in its comments as tests.
		case slashes && strings.HasPrefix(line, "//") && !strings.Contains(line, "include_"), hashes && strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "[") && slices.Contains(manifests, name) && strings.HasSuffix(line, "]") && !strings.Contains(line, ","):
			packaging = packagingSection.MatchString(line)
		case !packaging && readsAll(line, inTest):
			found = append(found, mention{Word: everything})
		default:
			found = appendMentions(found, line, unquoted, packaging)
		}
	}
	return found
}

func embedsAll(glob string) bool {
	return strings.Trim(strings.TrimPrefix(glob, "all:"), "\"`*.") == ""
}

func withoutPackaging(manifest []byte) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(manifest, &fields) != nil {
		return manifest
	}
	var rest []byte
	for key, value := range fields {
		if !slices.Contains(packagingKeys, key) {
			rest = append(append(rest, value...), '\n')
		}
	}
	return rest
}

func isWordByte(c byte) bool {
	return c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("./-_,"+wildcards, c) >= 0
}

// isQuote includes the bar between the choices of a regular expression.
func isQuote(c byte) bool { return strings.IndexByte("\"'`|", c) >= 0 }

// appendMentions splits a line into words that could be paths or globs, and keeps those that could name prose.
func appendMentions(found []mention, line string, unquoted, packaging bool) []mention {
	if strings.Contains(line, "://") {
		line = address.ReplaceAllString(line, " ")
	}
	for start := 0; start < len(line); start++ {
		end := start
		// After a backslash it is a regular expression, which a slash ends.
		escaped := start > 0 && line[start-1] == '\\'
		for end < len(line) && isWordByte(line[end]) && (!escaped || line[end] != '/') {
			end++
		}
		word := strings.TrimRight(line[start:end], ",$")
		alone := unquoted || start > 0 && isQuote(line[start-1]) || end < len(line) && isQuote(line[end])
		if word != "" && couldName(word, alone) {
			// A copy keeps the whole file from staying in memory.
			found = append(found, mention{strings.Clone(word), packaging})
		}
		start = end
	}
	return found
}
