package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// maxNamedTrees is how many work trees a command's arguments may add to its workspace.
const maxNamedTrees = 8

// site says which work trees a job depends on.
type site struct {
	// roots are those of the trees that it works in. The first is the one that paths are shown from.
	roots []string
	// dirs are the directories in those trees that it works in.
	dirs []string
	// named holds, by its root, each other tree in which an argument names something, with those paths.
	named map[string][]string
	gaps  []envelope.Difference
}

// locate finds the trees. With Watch the caller has said what counts, and the command is not asked.
func locate(scope Scope, dir string) (site, error) {
	s, dirs := site{named: map[string][]string{}}, scope.Places.Dirs
	if len(scope.Watch) > 0 {
		dirs, scope.Places.Paths, scope.Places.Unknown = nil, nil, false
	}
	if len(dirs) == 0 || scope.Applies || scope.Places.Unknown {
		dirs = append([]string{dir}, dirs...)
	}
	if scope.Places.Unknown {
		s.gaps = append(s.gaps, envelope.Difference{Code: envelope.DirectoryUnknown})
	}
	for _, dir := range dirs {
		dir = resolved(dir)
		gap := envelope.Difference{Code: envelope.DirectoryOutsideGit, Subject: quote(dir)}
		switch root, err := findRoot(dir); {
		case errors.Is(err, task.ErrAbsent):
			s.gaps = appendNew(s.gaps, gap)
		case err != nil:
			return s, err
		default:
			s.roots, s.dirs = appendNew(s.roots, root), appendNew(s.dirs, dir)
		}
	}
	// A home directory that is a repository holds a few settings among a great many other files.
	home, _ := realPath(scope.Env.Get("HOME"))
	for _, path := range scope.Places.Paths {
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		in := filepath.Dir(path)
		if info.IsDir() {
			in = path
		}
		name, _ := under(in, path)
		in = resolved(in)
		if root, err := findRoot(in); err == nil && root != home && !slices.Contains(s.roots, root) && (len(s.named) < maxNamedTrees || s.named[root] != nil) {
			s.named[root] = append(s.named[root], join(in, name))
		}
	}
	return s, nil
}

func appendNew[Item comparable](items []Item, item Item) []Item {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// resolved is realPath for a path whose end may not exist yet.
func resolved(path string) string {
	if target, err := realPath(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return join(resolved(parent), filepath.Base(path))
	}
	return path
}

// namedRoots returns the other trees in which git tracks something that an argument names.
func (s site) namedRoots(ctx context.Context, j *job) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.named)), func(root string) bool {
		args := []string{"ls-files", "-z", "--"}
		for _, path := range s.named[root] {
			rel, _ := under(root, path)
			args = append(args, ":(literal)./"+rel)
		}
		tracked, _ := git{root, j.env()}.run(ctx, nil, args...)
		return tracked == ""
	})
}

// walks reports whether the tree looks inside a directory, given by its absolute path.
func (tr *tracker) walks(dir string) bool {
	rel, inside := under(string(tr.tree.Root), dir)
	return inside && tr.tree.dirs[rel]
}

// ignoresAllIn reports whether git ignores a directory below the root, or everything in it.
func (tr *tracker) ignoresAllIn(dir string) bool {
	rel, inside := under(string(tr.tree.Root), dir)
	if !inside || rel == "" {
		return false
	}
	for ignored := range tr.tree.ignored {
		_, above := under(ignored, rel)
		if _, below := under(rel, ignored); above || below {
			return above || !tr.holds(pattern{Base: text(dir)})
		}
	}
	return false
}

// covers says what the baseline takes in.
func (j *job) covers(r *report, watch []string, targets map[string]entry) []envelope.Check {
	if len(watch) > 0 {
		return []envelope.Check{{Code: envelope.WatchedFiles, Subject: listPatterns(watch)}}
	}
	var covers []envelope.Check
	for _, p := range j.Parts {
		covers = append(covers, envelope.Check{Code: envelope.TreeFiles, Subject: string(p.Root)})
	}
	if len(targets) > 0 {
		covers = append(covers, envelope.Check{Code: envelope.NamedFiles, Subject: listInWords(r.relative(slices.Collect(maps.Keys(targets))...), maxNamesInNote)})
	}
	return covers
}

func listPatterns(patterns []string) string {
	list := quote(patterns[0])
	for i, p := range patterns[1:] {
		if i+1 == maxNamesInNote {
			return fmt.Sprintf("%s and %d more", list, len(patterns)-maxNamesInNote)
		}
		list += ", " + quote(p)
	}
	return list
}

// findGone puts one reason in the place of all the files of a work tree that was removed or moved.
func (r *report) findGone() {
	roots := []string{string(r.job.Root)}
	for _, p := range r.job.Parts {
		if p.usesGit() {
			roots = appendNew(roots, string(p.Root))
		}
	}
	for _, root := range slices.DeleteFunc(roots, func(root string) bool { return !missing(root) }) {
		maps.DeleteFunc(r.changes, func(path string, _ change) bool { _, inside := under(root, path); return inside })
		maps.DeleteFunc(r.leftOut, func(path string, _ bool) bool { _, inside := under(root, path); return inside })
		r.gone = append(r.gone, envelope.Difference{Code: envelope.DirectoryGone, Subject: quote(root)})
	}
}
