package workspace

import (
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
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

const submoduleMode = "160000"

func (r *repo) readIndex(ctx context.Context, path string) error {
	r.index = index{files: listing{}, written: stampAt(path).mtime}
	out, err := r.run(ctx, nil, "ls-files", "-z", "--stage", "--debug")
	if err != nil {
		return err
	}
	return r.index.parse(r.prefix, out)
}

// parse reads "MODE ID STAGE\tPATH\x00" for each file, and then indented lines of stat data.
func (x index) parse(prefix, out string) error {
	for out != "" {
		var record string
		record, out, _ = strings.Cut(out, "\x00")
		head, path, _ := strings.Cut(record, "\t")
		mode, id, _ := strings.Cut(head, " ")
		var e entry
		// Only the start of a SHA-256 ID is kept.
		if n, _ := hex.Decode(e.id[:], []byte(id[:min(len(id), 2*len(e.id))])); n < len(e.id) || path == "" {
			return fmt.Errorf("git ls-files printed %.80q, which this Rouse cannot read: upgrade Rouse", record)
		}
		if mode == submoduleMode {
			e.kind = directory
		}
		for strings.HasPrefix(out, " ") {
			record, out, _ = strings.Cut(out, "\n")
			e.readStat(record)
		}
		x.add(join(prefix, path), e)
	}
	return nil
}

// readStat takes in a line such as "  dev: 2049\tino: 131". Git does not promise this
// form. If it changes, the stamps will match no file, and each file is then hashed.
func (s *stamp) readStat(line string) {
	for field := range strings.SplitSeq(line, "\t") {
		switch name, value, _ := strings.Cut(strings.TrimLeft(field, " "), ": "); name {
		case "ctime":
			s.ctime = nanoseconds(value)
		case "mtime":
			s.mtime = nanoseconds(value)
		case "ino":
			s.inode, _ = strconv.ParseUint(value, 10, 64)
		case "size":
			s.size, _ = strconv.ParseInt(value, 10, 64)
		}
	}
}

// nanoseconds reads SECONDS:NANOSECONDS.
func nanoseconds(value string) int64 {
	whole, part, _ := strings.Cut(value, ":")
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	rest, _ := strconv.ParseInt(part, 10, 64)
	return seconds*int64(time.Second) + rest
}

// add takes the files in git's order, which is sorted within each directory.
func (x index) add(path string, e entry) {
	// A copy keeps all of git's output from staying in memory.
	dir, name := split(strings.Clone(path))
	files := x.files[dir]
	if len(files) > 0 && files[len(files)-1].name == name {
		// The stages of a conflict repeat a name.
		return
	}
	x.files[dir] = append(files, file{name, e})
	for known := len(files) > 0; !known && dir != ""; {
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
