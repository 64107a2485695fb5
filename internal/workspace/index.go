package workspace

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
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
	p := indexParser{index: r.index, prefix: r.prefix}
	if err := r.stream(ctx, nil, &p, "ls-files", "-z", "--stage", "--debug"); err != nil {
		return err
	}
	return p.finish()
}

const submoduleMode = "160000"

var errIndexFormat = errors.New("cannot understand what git ls-files printed: report this with your git version")

// indexParser reads records of the form "MODE ID STAGE\tPATH\0", each followed
// by indented lines of stat data. It works while git is still printing.
type indexParser struct {
	index
	prefix string
	unread []byte
	// dir is the directory whose files are being gathered in run.
	dir string
	run []file
	bad bool
}

func (p *indexParser) Write(data []byte) (int, error) {
	p.unread = append(p.unread, data...)
	// A record is known to be whole once the next one's path has ended.
	for rest := p.unread; ; {
		head, after, _ := bytes.Cut(rest, []byte{0})
		if bytes.IndexByte(after, 0) < 0 {
			p.unread = append(p.unread[:0], rest...)
			return len(data), nil
		}
		end := 0
		for bytes.HasPrefix(after[end:], []byte("  ")) {
			end += max(bytes.IndexByte(after[end:], '\n'), 0) + 1
		}
		p.record(head, after[:end])
		rest = after[end:]
	}
}

func (p *indexParser) finish() error {
	_, _ = p.Write([]byte{0})
	p.endRun()
	if p.bad || len(p.unread) > 1 {
		return errIndexFormat
	}
	return nil
}

func (p *indexParser) record(head, stat []byte) {
	const idAt, idEnd = len(submoduleMode) + 1, len(submoduleMode) + 1 + 2*len(blobID{})
	meta, path, named := bytes.Cut(head, []byte{'\t'})
	if !named || len(meta) < idEnd {
		p.bad = true
		return
	}
	e := entry{stamp: parseStamp(stat)}
	_, err := hex.Decode(e.id[:], meta[idAt:idEnd])
	p.bad = p.bad || err != nil
	if bytes.HasPrefix(meta, []byte(submoduleMode)) {
		e.kind = directory
	}
	slash := bytes.LastIndexByte(path, '/')
	if dir := path[:max(slash, 0)]; string(dir) != p.dir {
		p.endRun()
		p.dir = string(dir)
	}
	// The stages of a conflict repeat a name.
	if name, n := string(path[slash+1:]), len(p.run); n == 0 || p.run[n-1].name != name {
		p.run = append(p.run, file{name, e})
	}
}

func (p *indexParser) endRun() {
	if len(p.run) == 0 {
		return
	}
	dir := join(p.prefix, p.dir)
	p.files[dir], p.run = append(p.files[dir], p.run...), p.run[:0]
	for known := false; !known && dir != ""; {
		dir, _ = split(dir)
		if _, known = p.files[dir]; !known {
			p.files[dir] = nil
		}
	}
}

// parseStamp returns the zero stamp, which matches no file, for a layout that
// it does not know.
func parseStamp(lines []byte) stamp {
	var numbers [9]int64 // ctime, ns, mtime, ns, dev, inode, uid, gid, size
	lines, _, _ = bytes.Cut(lines, []byte("\tflags"))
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
