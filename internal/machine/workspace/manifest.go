package workspace

import (
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/rouse/rouse/envelope"
)

type file struct {
	name string
	entry
}

// listing holds each directory's files, sorted by name. The root is "".
type listing map[string][]file

func split(path string) (dir, name string) {
	slash := strings.LastIndexByte(path, '/')
	return path[:max(slash, 0)], path[slash+1:]
}

func join(dir, name string) string {
	if dir == "" || name == "" {
		return dir + name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// under returns path relative to dir, if it is dir or lies inside it.
func under(dir, path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, dir)
	if !ok || rest == "" || dir == "" || dir == "/" {
		return rest, ok
	}
	return strings.CutPrefix(rest, "/")
}

func search(files []file, name string) (int, bool) {
	// slices.BinarySearchFunc would copy a whole file at each step.
	return sort.Find(len(files), func(i int) int { return strings.Compare(name, files[i].name) })
}

func (l listing) get(path string) (entry, bool) {
	dir, name := split(path)
	files := l[dir]
	if i, ok := search(files, name); ok {
		return files[i].entry, true
	}
	return entry{}, false
}

// with returns a copy that has the edits. It shares the other directories.
func (l listing) with(edits map[string]entry) listing {
	next, copied := listing{}, map[string]bool{}
	maps.Copy(next, l)
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		dir, name := split(path)
		if !copied[dir] {
			next[dir], copied[dir] = slices.Clone(next[dir]), true
		}
		i, found := search(next[dir], name)
		if found {
			next[dir] = slices.Delete(next[dir], i, i+1)
		}
		if e := edits[path]; e.kind != absent {
			next[dir] = slices.Insert(next[dir], i, file{name, e})
		}
		if len(next[dir]) == 0 {
			delete(next, dir)
		}
	}
	return next
}

// manifest is a listing that never changes, so that tasks can share it.
type manifest struct {
	files listing
	// id is the digest of the stored form. The store sets it.
	id envelope.Digest
}

// view is a tree at one moment: a shared manifest, and the few edits since.
type view struct {
	base  *manifest
	edits map[string]entry
}

func viewOf(files listing) view { return view{&manifest{files: files}, map[string]entry{}} }

func (v view) get(path string) entry {
	e, edited := v.edits[path]
	if !edited {
		e, _ = v.base.files.get(path)
	}
	return e
}

func (v view) set(path string, e entry) {
	if old, _ := v.base.files.get(path); old == e {
		delete(v.edits, path)
	} else {
		v.edits[path] = e
	}
}

// paths yields the files of the directories that enter accepts, some twice.
func (v view) paths(enter func(dir string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for path, e := range v.edits {
			if dir, _ := split(path); e.kind != absent && enter(dir) && !yield(path) {
				return
			}
		}
		for dir, files := range v.base.files {
			if !enter(dir) {
				continue
			}
			for i := range files {
				if path := join(dir, files[i].name); v.get(path).kind != absent && !yield(path) {
					return
				}
			}
		}
	}
}

// diff returns the paths whose entries differ in any way, stamps included.
func (v view) diff(other view) []string {
	var paths []string
	paths = slices.AppendSeq(paths, maps.Keys(v.edits))
	paths = slices.AppendSeq(paths, maps.Keys(other.edits))
	if v.base != other.base {
		paths = appendUnmatched(paths, v.base.files, other.base.files)
		paths = appendUnmatched(paths, other.base.files, v.base.files)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return v.get(path) == other.get(path) })
}

func appendUnmatched(paths []string, from, in listing) []string {
	for dir, files := range from {
		others := in[dir]
		if len(files) == len(others) && (len(files) == 0 || &files[0] == &others[0] || slices.Equal(files, others)) {
			continue
		}
		for i := range files {
			if j, ok := search(others, files[i].name); !ok || files[i] != others[j] {
				paths = append(paths, join(dir, files[i].name))
			}
		}
	}
	return paths
}
