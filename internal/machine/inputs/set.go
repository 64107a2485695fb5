package inputs

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Set is the inputs of a job.
type Set struct {
	// Failure says why the inputs are not known. The set then holds every file.
	Failure string
	// Reach says why the job may read other files too. If it is set, no change can be cleared.
	Reach string

	root string
	// subjects are what was asked about, and sources who answered.
	subjects, sources []string
	// listed tells the files that a compiler reads. forgets is set if it cannot tell one that was deleted.
	listed  []func(path string) bool
	forgets bool
	// trees are the directories, and files, of which the job may read anything.
	trees []string
	// settings tells the files that steer the toolchain, and the deleted ones that it may have read.
	settings []func(path string, gone bool) bool
	// builds are the packages that the job may build.
	builds []string
}

// Unknown is the set of a job that may have read anything.
func Unknown(root, why string) *Set {
	return &Set{Failure: why, root: root, trees: []string{root}}
}

// IsEverything reports whether the set holds the whole work tree.
func (s *Set) IsEverything() bool { return inAny(s.trees, s.root) }

// String says what the inputs are those of, and who named them, as in "./auth (go list)".
func (s *Set) String() string {
	subjects := s.subjects
	if len(subjects) > 3 {
		subjects = append(subjects[:3:3], "…")
	}
	return strings.Join(subjects, ", ") + " (" + strings.Join(s.sources, ", ") + ")"
}

var (
	// steersAnyJob matches the files that set variables, or choose a toolchain's version.
	steersAnyJob = matcher(`^(\.env.*|.*\.env|\.tool-versions|\.?mise.*\.toml|\.nvmrc|\.[a-z]+-version)$`)
	// isScratch matches the places in which tools keep caches and reports, and tests their temporary files.
	isScratch = matcher(`/(\.[^/]+|coverage|te?mp|logs?|reports?|test-results|playwright-report)(/|$)|\.log$`)
	// isBuilt matches the places of a package's build, and isData those of generated files and fixtures.
	isBuilt = matcher(`/(dist|lib|build|out|es|esm|cjs|types)/`)
	isData  = matcher(`/(gen|_*generated_*|testdata|_*fixtures_*)/`)
)

// Holds reports whether a file is an input. gone says that it does not exist now.
func (s *Set) Holds(path string, gone bool) bool {
	return inAny(s.trees, path) || s.lists(path) || s.forgets && gone && IsCode(path) || steersAnyJob(filepath.Base(path)) ||
		slices.ContainsFunc(s.settings, func(holds func(string, bool) bool) bool { return holds(path, gone) })
}

// HoldsIgnored is Holds for a path that git ignores. Most of those are what jobs leave behind, so one
// that no compiler lists must be code, or lie where builds and fixtures do. A path that ends in a
// slash is a directory from which any file may have gone. With beyond, the job is taken to read anything.
func (s *Set) HoldsIgnored(path string, gone, beyond bool) bool {
	rel, isDir := strings.TrimPrefix(path, s.root), strings.HasSuffix(path, "/")
	if s.lists(path) || isDir && s.lists(path+"any.go") {
		return true
	}
	return !isScratch(rel) && (IsCode(rel) || isBuilt(rel) || isData(rel)) && (beyond || inAny(s.trees, path) || s.forgets && (gone || isDir))
}

// Builds reports whether the job may itself write an ignored path, and whether that is where a build's output goes.
func (s *Set) Builds(path string) (may, isOutput bool) {
	for _, dir := range s.builds {
		if within(dir, path) && !s.lists(path) {
			may, isOutput = true, isOutput || isBuilt(strings.TrimPrefix(path, dir))
		}
	}
	return may, isOutput
}

func (s *Set) lists(path string) bool {
	return slices.ContainsFunc(s.listed, func(lists func(string) bool) bool { return lists(path) })
}

func (s *Set) reaches(why string) { s.Reach = cmp.Or(s.Reach, why) }

func (s *Set) about(source, subject string) {
	s.sources, s.subjects = appendNew(s.sources, source), appendNew(s.subjects, subject)
}

// countNames makes the files with these names count, wherever they are.
func (s *Set) countNames(names string) {
	s.settings = append(s.settings, func(path string, _ bool) bool { return oneOf(filepath.Base(path), names) })
}

// IsCode reports whether a file's name is that of source, or of a compiled module.
func IsCode(path string) bool {
	return oneOf(filepath.Ext(path), ".go .rs .py .pyi .js .cjs .mjs .jsx .ts .cts .mts .tsx .vue .svelte .wasm .node .so")
}
