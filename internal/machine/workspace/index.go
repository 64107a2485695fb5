package workspace

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// index holds the tracked files, by their paths in the tree, with the stat data
// and blob IDs that git has for them.
type index struct {
	// files has a key for every directory with a tracked file at any depth.
	files listing
	// written is no later than the time at which git wrote the index.
	written int64
	sparse  bool
}

func (r *repo) readIndex(ctx context.Context, path string) error {
	// This also has git say what is wrong with a repository that it will not use.
	format, err := r.run(ctx, nil, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	r.sha256 = strings.TrimSpace(format) == "sha256"
	r.index = index{files: listing{}, written: stampAt(path).mtime}
	own, err := r.readIndexFile(path)
	if unlessGone(err) != nil {
		return err
	}
	if own.shared != "" {
		shared, err := r.readIndexFile(join(filepath.Dir(path), own.shared))
		if err == nil {
			own.files, err = own.over(shared.files)
		}
		if err != nil {
			return fmt.Errorf("git's index is split: %w", err)
		}
		slices.SortStableFunc(own.files, func(a, b file) int { return strings.Compare(a.name, b.name) })
	}
	r.index.sparse = own.sparse
	r.index.add(r.prefix, own.files)
	return nil
}

func (r *repo) readIndexFile(path string) (x indexFile, err error) {
	idBytes := sha1.Size
	if r.sha256 {
		idBytes = sha256.Size
	}
	data, err := readWhole(path)
	if err == nil {
		x, err = parseIndex(data, idBytes)
	}
	if err != nil {
		return x, fmt.Errorf("cannot read git's index %s: %w", quote(path), err)
	}
	return x, nil
}

// add takes over files that are sorted, and named by their paths under prefix.
func (x index) add(prefix string, files []file) {
	// The stages of a conflict repeat a name.
	files = slices.CompactFunc(files, func(a, b file) bool { return a.name == b.name })
	for len(files) > 0 {
		dir, _ := split(strings.TrimSuffix(files[0].name, "/"))
		run := 0
		for ; run < len(files); run++ {
			in, name := split(strings.TrimSuffix(files[run].name, "/"))
			if in != dir {
				break
			}
			files[run].name = name
		}
		x.addRun(join(prefix, dir), files[:run:run])
		files = files[run:]
	}
}

func (x index) addRun(dir string, run []file) {
	if before := x.files[dir]; len(before) > 0 {
		run = append(before, run...)
	}
	if x.sparse {
		// A directory's entry was sorted with its slash.
		slices.SortFunc(run, func(a, b file) int { return strings.Compare(a.name, b.name) })
	}
	x.files[dir] = run
	for known := false; !known && dir != ""; {
		dir, _ = split(dir)
		if _, known = x.files[dir]; !known {
			x.files[dir] = nil
		}
	}
}

func (x index) distrust(path string) {
	dir, name := split(path)
	if i, ok := search(x.files[dir], name); ok {
		x.files[dir][i].stamp = stamp{}
	}
}

// vouches reports whether the blob of a tracked file is what the file holds
// now. Git keeps 32 bits of the size and the inode. It sets the size to 0 on an
// entry that it doubts.
func (x index) vouches(tracked, now *entry) bool {
	return tracked.ctime == now.ctime && tracked.mtime == now.mtime && max(now.ctime, now.mtime) < x.written &&
		tracked.size == now.size && now.size > 0 && uint32(tracked.inode) == uint32(now.inode)
}

func (x index) tracks(n node) bool {
	e, listed := x.files.get(n.path)
	if n.kind != directory {
		return listed
	}
	_, holdsFiles := x.files[n.path]
	return holdsFiles || e.kind == directory
}
