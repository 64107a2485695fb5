package workspace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

// The stored form is a run of records: flags, kind, the directory if it differs
// from the last record's, the name, the stamp and the IDs. It is written by hand
// because reflection would cost more than the scan does.
const (
	hasDir = 1 << iota
	hasLFID
	isSHA256
	isRacy
	isAliased
)

// recordBytes is the size of a usual record, without its name.
const recordBytes = 3 + 4*8 + len(blobID{})

var errDamaged = errors.New("the file is damaged")

type encoder struct {
	data []byte
	dir  string
}

func (c *encoder) add(dir, name string, e *entry) {
	flags := flagIf(dir != c.dir, hasDir) | flagIf(e.lfID != blobID{}, hasLFID) | flagIf(e.sha256, isSHA256) | flagIf(e.racy, isRacy) | flagIf(e.aliased, isAliased)
	data := c.data
	data = append(data, flags, byte(e.kind))
	if flags&hasDir != 0 {
		data = append(append(data, dir...), 0)
	}
	data = append(append(data, name...), 0)
	for _, number := range [...]uint64{uint64(e.size), uint64(e.mtime), uint64(e.ctime), e.inode} {
		data = binary.BigEndian.AppendUint64(data, number)
	}
	if data = append(data, e.id[:]...); flags&hasLFID != 0 {
		data = append(data, e.lfID[:]...)
	}
	c.data, c.dir = data, dir
}

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

func (l listing) encode() []byte {
	size := 0
	for dir, files := range l {
		size += len(dir) + 1
		for i := range files {
			size += len(files[i].name) + recordBytes
		}
	}
	c := encoder{data: make([]byte, 0, size)}
	for _, dir := range slices.Sorted(maps.Keys(l)) {
		files := l[dir]
		for i := range files {
			c.add(dir, files[i].name, &files[i].entry)
		}
	}
	return c.data
}

func encodeEdits(edits map[string]entry) []byte {
	var c encoder
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		dir, name := split(path)
		c.add(dir, name, new(edits[path]))
	}
	return c.data
}

func decodeEdits(data []byte) (map[string]entry, error) {
	edits := map[string]entry{}
	return edits, decode(data, func(dir string, f file) { edits[join(dir, f.name)] = f.entry })
}

func decode(data []byte, each func(dir string, f file)) error {
	// Past the end these give zeros, so one check for each record is enough.
	short := false
	take := func(n int) (field []byte) {
		if n > len(data) {
			data, short = make([]byte, n), true
		}
		field, data = data[:n], data[n:]
		return field
	}
	text := func() string {
		field, rest, ended := bytes.Cut(data, []byte{0})
		data, short = rest, short || !ended
		return string(field)
	}
	number := func() uint64 { return binary.BigEndian.Uint64(take(8)) }
	for dir := ""; len(data) > 0; {
		flags, f := take(1)[0], file{}
		if f.kind = kind(take(1)[0]); flags&hasDir != 0 {
			dir = text()
		}
		f.name = text()
		f.stamp = stamp{size: int64(number()), mtime: int64(number()), ctime: int64(number()), inode: number()}
		if f.id = blobID(take(len(f.id))); flags&hasLFID != 0 {
			f.lfID = blobID(take(len(f.id)))
		}
		f.sha256, f.racy, f.aliased = flags&isSHA256 != 0, flags&isRacy != 0, flags&isAliased != 0
		if short {
			return errDamaged
		}
		each(dir, f)
	}
	return nil
}
