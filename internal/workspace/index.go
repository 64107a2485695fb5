package workspace

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"
	"time"
)

// index holds the tracked files, by their paths in the tree, with the stat data
// and blob IDs that git has for them.
type index struct {
	// files has a key for every directory with a tracked file at any depth.
	files listing
	// written is no later than the time at which git wrote the index.
	written int64
}

func (r *repo) readIndex(ctx context.Context, path string) error {
	r.index = index{files: listing{}, written: stampAt(path).mtime}
	out, err := r.run(ctx, nil, "ls-files", "-z", "--stage", "--debug")
	if err != nil {
		return err
	}
	return r.index.parse(out, r.prefix)
}

const submoduleMode = "160000"

var errIndexFormat = errors.New("cannot understand what git ls-files printed: report this with your git version")

// parse reads records of the form "MODE ID STAGE\tPATH\0", each followed by
// indented lines of stat data.
func (x index) parse(out, prefix string) error {
	for out != "" {
		head, rest, ended := strings.Cut(out, "\x00")
		meta, path, named := strings.Cut(head, "\t")
		if !ended || !named || len(meta) < 47 {
			return errIndexFormat
		}
		end := 0
		for strings.HasPrefix(rest[end:], "  ") {
			line := strings.IndexByte(rest[end:], '\n')
			if line < 0 {
				return errIndexFormat
			}
			end += line + 1
		}
		e := entry{stamp: parseStamp(rest[:end])}
		if _, err := hex.Decode(e.id[:], []byte(meta[7:47])); err != nil {
			return errIndexFormat
		}
		if strings.HasPrefix(meta, submoduleMode) {
			e.kind = directory
		}
		x.add(join(prefix, path), e)
		out = rest[end:]
	}
	return nil
}

// parseStamp returns the zero stamp, which matches no file, for a layout that
// it does not know.
func parseStamp(lines string) stamp {
	var numbers [9]int64 // ctime, ns, mtime, ns, dev, inode, uid, gid, size
	lines, _, _ = strings.Cut(lines, "\tflags")
	at := -1
	for i := range len(lines) {
		if digit := lines[i] - '0'; digit <= 9 && at >= 0 {
			numbers[at] = numbers[at]*10 + int64(digit)
		} else if lines[i] == ':' {
			if at++; at == len(numbers) {
				return stamp{}
			}
		}
	}
	const second = int64(time.Second)
	return stamp{ctime: numbers[0]*second + numbers[1], mtime: numbers[2]*second + numbers[3], inode: uint64(numbers[5]), size: numbers[8]}
}

// add copies names, which would otherwise keep all of git's output in memory.
func (x index) add(path string, e entry) {
	dir, name := split(path)
	files, known := x.files[dir]
	if n := len(files); n > 0 && files[n-1].name == name {
		return // Another stage of a conflict.
	}
	x.files[strings.Clone(dir)] = append(files, file{strings.Clone(name), e})
	for !known && dir != "" {
		dir, _ = split(dir)
		if _, known = x.files[dir]; !known {
			x.files[strings.Clone(dir)] = nil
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
