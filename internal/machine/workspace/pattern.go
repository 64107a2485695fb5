package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/rouse/rouse/task"
)

// pattern matches files, and everything inside the directories that it matches.
type pattern struct {
	// Base is a plain absolute path, whatever characters it holds.
	Base text
	// Glob is relative to Base. If it is empty, the pattern is Base itself.
	Glob text `json:",omitempty"`
	// Fold is set on a file system that takes names in another letter case or
	// Unicode form for the same, as APFS does.
	Fold bool `json:",omitempty"`
}

// patterns matches what any of its members does.
type patterns []pattern

func (all patterns) matches(path string) bool {
	return slices.ContainsFunc(all, func(p pattern) bool { return p.matches(path) })
}

func (all patterns) reaches(dir string) bool {
	return slices.ContainsFunc(all, func(p pattern) bool { return p.reaches(dir) })
}

func parsePatterns(option, dir string, args []string) (patterns, error) {
	var all patterns
	for _, arg := range args {
		parsed, err := parsePattern(option, dir, arg)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed...)
	}
	return all, nil
}

// folds reports whether the file system finds dir under its name in the other letter case.
func folds(dir string) bool {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		name := filepath.Base(dir)
		for _, other := range []string{strings.ToUpper(name), strings.ToLower(name)} {
			if other != name {
				return stampAt(filepath.Join(filepath.Dir(dir), other)).inode == stampAt(dir).inode
			}
		}
	}
	return false
}

// comparedWith returns the pattern and a path in the form in which they are compared.
func (p pattern) comparedWith(path string) (pattern, string) {
	if !p.Fold {
		return p, path
	}
	fold := func(name string) string { return strings.ToLower(norm.NFC.String(name)) }
	return pattern{Base: text(fold(string(p.Base))), Glob: text(fold(string(p.Glob)))}, fold(path)
}

// parsePattern returns the pattern that arg means in dir, after one for each
// symlink on the way to it: to repoint the link is a change too.
func parsePattern(option, dir, arg string) ([]pattern, error) {
	if arg == "" || strings.ContainsRune(arg, 0) {
		return nil, task.Refuse(fmt.Errorf("%s %q names no file: give a path or a glob, such as src/ or '**/*.go'", option, arg))
	}
	var links []pattern
	base, rest, fold := dir, filepath.Clean(arg), folds(dir)
	if filepath.IsAbs(rest) {
		base, rest = "/", rest[1:]
	}
	for rest != "" {
		name, after, _ := strings.Cut(rest, "/")
		next := filepath.Join(base, name)
		e, _ := lstat(next)
		if e.kind == absent && strings.ContainsAny(name, `*?[{\`) {
			break
		}
		if e.kind == symlink {
			if target, err := filepath.EvalSymlinks(next); err == nil {
				links, next = append(links, pattern{Base: text(next), Fold: fold}), target
			}
		}
		base, rest = next, after
	}
	if !doublestar.ValidatePattern(rest) {
		return nil, task.Refuse(fmt.Errorf(`%s %q is not a valid glob: close each [ and {, or put \ before it`, option, arg))
	}
	return append(links, pattern{text(base), text(rest), fold}), nil
}

func (p pattern) matches(path string) bool {
	p, path = p.comparedWith(path)
	rel, ok := under(string(p.Base), path)
	if !ok || p.Glob == "" {
		return ok
	}
	for ; rel != ""; rel, _ = split(rel) {
		if rel == string(p.Glob) || doublestar.MatchUnvalidated(string(p.Glob), rel) {
			return true
		}
	}
	return false
}

// reaches reports whether the pattern could match something inside dir.
func (p pattern) reaches(dir string) bool {
	p, dir = p.comparedWith(dir)
	rel, inside := under(string(p.Base), dir)
	if !inside || rel == "" {
		_, above := under(dir, string(p.Base))
		return above
	}
	globs := strings.Split(string(p.Glob), "/")
	for i, name := range strings.Split(rel, "/") {
		// A part that is not valid alone is a brace that spans a slash.
		if p.Glob == "" || i == len(globs) || strings.Contains(globs[i], "**") || !doublestar.ValidatePattern(globs[i]) {
			return true
		}
		if name != globs[i] && !doublestar.MatchUnvalidated(globs[i], name) {
			return false
		}
	}
	return true
}

// place returns the tree that holds what the pattern matches, with no regard to git.
func (p pattern) place() place {
	if e, _ := lstat(string(p.Base)); p.Glob != "" || e.kind == directory {
		return place{Root: p.Base, Only: p}
	}
	return place{Root: text(filepath.Dir(string(p.Base))), Only: p}
}
