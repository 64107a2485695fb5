package inputs

import (
	"context"
	"os"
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
	// byName holds the packages that a name stands for. namesIn returns the names in a word.
	byName  map[string][]string
	namesIn func(word) []string
	// fromAbove is set if a test runs in an ancestor, where a plain path leads to other packages.
	fromAbove bool

	// entries holds the names in each directory that has been read.
	entries map[string][]string
	// queued holds what has been put into unread. A dependency's name there ends in a slash.
	queued map[string]bool
	unread []string
}

var (
	// isService matches the settings of services and editors.
	isService = matcher(`^\.(github|gitlab.*|circleci|changeset|claude|cursor|vscode|idea|devcontainer|husky)$`)
	// isTest matches the files that only a test of their own package runs.
	isTest = matcher(`[._](test|spec)\.\w+$|/test_\w*\.py$|^/(tests|benches|examples)/.*\.rs$`)
)

// newMembers includes the starts. isSetting matches the names in the ancestors that count although nothing names them.
func (q *query) newMembers(source string, code language, starts []string, isSetting func(name string) bool) *members {
	var ancestors []string
	for _, start := range starts {
		q.about(source, q.shown(start))
		ancestors = appendNew(ancestors, q.above(filepath.Dir(start))...)
	}
	q.settings = append(q.settings, func(path string, gone bool) bool {
		// A name is followed only to the files that exist, so any deleted one may have been an input.
		return gone && filepath.Ext(path) != ".md" || slices.ContainsFunc(ancestors, func(dir string) bool {
			return within(dir, path) && isSetting(firstStep(dir, path)) && !isService(firstStep(dir, path))
		})
	})
	m := &members{starts: starts, ancestors: ancestors, byName: map[string][]string{}, entries: map[string][]string{}, queued: map[string]bool{}}
	m.searcher = searcher{query: q, language: code, follow: m.followWord}
	m.include(starts...)
	return m
}

func firstStep(dir, path string) string {
	step, _, _ := strings.Cut(strings.TrimPrefix(path, dir+"/"), "/")
	return step
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// find returns the files and directories that lie directly in one of dirs, and whose names match. Git may ignore them.
func (m *members) find(dirs []string, matches func(name string) bool) (found []string) {
	for _, dir := range dirs {
		if m.entries[dir] == nil {
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				m.entries[dir] = append(m.entries[dir], entry.Name())
			}
		}
		for _, name := range m.entries[dir] {
			if matches(name) {
				found = append(found, dir+"/"+name)
			}
		}
	}
	return found
}

// named returns what a step of a path may stand for in dirs. An import may leave out the extension, or give another.
func (m *members) named(dirs []string, step string) []string {
	return m.find(dirs, func(name string) bool {
		return name == step || stem(name) != "" && (stem(name) == step || stem(name) == stem(step))
	})
}

func (m *members) include(paths ...string) {
	for _, path := range paths {
		if !m.queued[path] {
			m.queued[path], m.trees, m.unread = true, append(m.trees, path), append(m.unread, m.filesIn(path)...)
		}
	}
}

// includeDependencies is include for packages whose tests are not run, and so are not searched.
func (m *members) includeDependencies(dirs ...string) {
	for _, dir := range dirs {
		if !m.queued[dir] && !m.queued[dir+"/"] {
			files := slices.DeleteFunc(slices.Clone(m.filesIn(dir)), func(file string) bool { return isTest(strings.TrimPrefix(file, dir)) })
			m.queued[dir+"/"], m.trees, m.unread = true, append(m.trees, dir), append(m.unread, files...)
		}
	}
}

func (m *members) followWord(w word) {
	if w.goesUp {
		m.followPath(w)
		return
	}
	if m.namesIn != nil {
		for _, name := range m.namesIn(w) {
			m.includeDependencies(m.byName[name]...)
		}
	}
	if w.mayBePath() && (m.fromAbove || slices.Contains(m.ancestors, filepath.Dir(w.file))) {
		for step := range strings.SplitSeq(w.text, "/") {
			m.include(m.named(m.ancestors, step)...)
		}
	}
}

// followPath deals with a path that goes up. Wherever it starts, it can leave a package only by naming what lies beside or above it.
func (m *members) followPath(w word) {
	cut := strings.LastIndex(w.text+"/", "../") + len("..")
	step, _, complete := strings.Cut(strings.TrimPrefix(w.text[cut:], "/"), "/")
	complete = step != "" && (complete || w.isWhole)
	// An import, and a path in settings, are relative to their file. The path that a test opens may be anything.
	isImport := w.isAnchored || !w.runs && !IsCode(w.file)
	switch {
	case !complete && isImport:
		m.include(filepath.Join(filepath.Dir(w.file), w.text[:cut]))
	case !complete && w.runs:
		m.leaves(w.file)
	}
	for _, target := range m.named(slices.Concat(m.above(filepath.Dir(w.file)), m.ancestors), step) {
		if slices.ContainsFunc(m.above(target), func(dir string) bool { return m.queued[dir] || m.queued[dir+"/"] }) {
			continue
		}
		if m.include(target); w.runs && !isImport {
			m.leaves(w.file)
		}
	}
}

// searchAll follows the step's arguments, and the included files, to all that they name. runs says that the job runs their code, as a test does.
func (m *members) searchAll(ctx context.Context, step Step, runs bool) error {
	for _, arg := range step.Words[1:] {
		if strings.Contains(arg, "..") || strings.Contains(arg, m.Root) {
			m.reaches("the command has a path that may lead to other files")
		}
		for text := range strings.SplitSeq(arg, "=") {
			if inAny(m.starts, step.Dir) || !inAny(m.starts, absolute(step.Dir, text)) {
				m.followWord(word{file: step.Dir + "/command", text: text, quoted: true})
			}
		}
	}
	for ; len(m.unread) > 0 && !m.IsEverything(); m.unread = m.unread[1:] {
		// A linter or a bundler runs its own settings.
		if err := m.search(ctx, m.unread[0], runs || strings.Contains(filepath.Base(m.unread[0]), ".config.")); err != nil {
			return err
		}
	}
	return nil
}
