package inputs

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// members gathers the inputs of a job that works in some packages of a workspace. A package counts
// as a whole. So does each one that an input names, since an import often works without being declared.
type members struct {
	searcher
	// starts are the packages that the job works in, and ancestors the directories above them.
	starts, ancestors []string
	// neighbours are the files and directories that lie directly in an ancestor.
	neighbours []string
	// byName holds the packages that a name stands for. nameParts returns the names in a word.
	byName    map[string][]string
	nameParts func(word string, quoted, inImport bool) []string
	// fromAbove is set if the job runs in an ancestor, where a plain path leads to any neighbour.
	fromAbove bool

	included, unread []string
}

// isService matches the settings of services and editors.
var isService = matcher(`^\.(github|gitlab.*|circleci|changeset|claude|cursor|vscode|idea|devcontainer|husky)$`)

// newMembers includes the starts. isSetting matches the neighbours that count although nothing names them.
func (q *query) newMembers(source string, code language, starts []string, isSetting func(name string) bool) *members {
	m := &members{searcher: searcher{query: q, language: code}, starts: starts, byName: map[string][]string{}}
	m.path, m.word = m.includePath, m.includeNamed
	for _, start := range starts {
		q.about(source, q.shown(start))
		m.ancestors = appendNew(m.ancestors, q.above(filepath.Dir(start))...)
	}
	// The set must not keep the list of all files in memory.
	ancestors := m.ancestors
	for _, dir := range ancestors {
		for _, file := range q.filesIn(dir) {
			if entry := dir + "/" + firstStep(dir, file); len(m.neighbours) == 0 || m.neighbours[len(m.neighbours)-1] != entry {
				m.neighbours = append(m.neighbours, entry)
			}
		}
	}
	q.settings = append(q.settings, func(path string, gone bool) bool {
		// A name is followed only to the files that exist.
		return gone && filepath.Ext(path) != ".md" || slices.ContainsFunc(ancestors, func(dir string) bool {
			return within(dir, path) && isSetting(firstStep(dir, path)) && !isService(firstStep(dir, path))
		})
	})
	m.include(starts...)
	return m
}

func firstStep(dir, path string) string {
	step, _, _ := strings.Cut(strings.TrimPrefix(path, dir+"/"), "/")
	return step
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func (m *members) include(paths ...string) {
	for _, path := range paths {
		if !inAny(m.included, path) {
			m.included, m.trees, m.unread = append(m.included, path), append(m.trees, path), append(m.unread, m.filesIn(path)...)
		}
	}
}

// includeSettings includes the neighbours whose names match, so that what they name is followed.
func (m *members) includeSettings(matches func(name string) bool) {
	for _, neighbour := range m.neighbours {
		if matches(filepath.Base(neighbour)) {
			m.include(neighbour)
		}
	}
}

// includePath includes what a path leads to, with the files beside it. An import may leave out the extension.
func (m *members) includePath(target string) {
	if inAny(m.included, target) {
		return
	}
	for _, neighbour := range m.neighbours {
		if within(neighbour, target) && !slices.Contains(m.ancestors, neighbour) || stem(neighbour) == target || stem(neighbour) == stem(target) {
			m.include(neighbour)
		}
	}
	m.include(target)
}

func (m *members) includeNamed(file, word string, quoted, inImport bool) {
	if m.nameParts == nil {
		return
	}
	for _, name := range m.nameParts(word, quoted, inImport) {
		m.include(m.byName[name]...)
	}
	if (m.fromAbove || slices.Contains(m.ancestors, filepath.Dir(file))) && (quoted || !IsCode(file)) {
		for step := range strings.SplitSeq(word, "/") {
			for _, neighbour := range m.neighbours {
				if name := filepath.Base(neighbour); step != "" && (step == name || step == stem(name)) {
					m.include(neighbour)
				}
			}
		}
	}
}

// searchAll follows the included files to all that they name. runs says that the job runs their code, as a test does.
func (m *members) searchAll(ctx context.Context, runs bool) error {
	for len(m.unread) > 0 && !m.IsEverything() {
		file := m.unread[0]
		m.unread = m.unread[1:]
		// A linter or a bundler runs its own settings.
		if err := m.search(ctx, file, runs || strings.Contains(filepath.Base(file), ".config.")); err != nil {
			return err
		}
	}
	return nil
}

// searchArguments treats a step's arguments as the code of a file in its directory.
func (m *members) searchArguments(step Step) {
	for _, arg := range step.Words[1:] {
		if strings.Contains(arg, "..") || strings.Contains(arg, m.Root) {
			m.reaches("the command has a path that may lead to other files")
		}
		for word := range strings.SplitSeq(arg, "=") {
			if !slices.ContainsFunc(m.starts, func(start string) bool { return within(start, absolute(step.Dir, word)) && m.fromAbove }) {
				m.includeNamed(step.Dir+"/command", word, true, false)
			}
		}
	}
}
