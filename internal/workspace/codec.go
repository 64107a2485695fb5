package workspace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

// The stored form is a run of records, each ended by a fixed-size entry. It is
// written by hand because reflection would cost more than the scan does.
const entryBytes = 4*8 + 2*len(blobID{}) + 4

var errDamaged = errors.New("the file is damaged")

func appendEntry(data []byte, dir, name string, e *entry) []byte {
	if dir != "" {
		data = append(append(data, dir...), '/')
	}
	data = append(append(data, name...), 0)
	for _, number := range [...]uint64{uint64(e.size), uint64(e.mtime), uint64(e.ctime), e.inode} {
		data = binary.LittleEndian.AppendUint64(data, number)
	}
	data = append(append(data, e.id[:]...), e.lfID[:]...)
	return append(data, byte(e.kind), flag(e.sha256), flag(e.racy), flag(e.aliased))
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (l listing) encode() []byte {
	size := 0
	for dir, files := range l {
		for i := range files {
			size += len(dir) + len(files[i].name) + 2 + entryBytes
		}
	}
	data := make([]byte, 0, size)
	for _, dir := range slices.Sorted(maps.Keys(l)) {
		files := l[dir]
		for i := range files {
			data = appendEntry(data, dir, files[i].name, &files[i].entry)
		}
	}
	return data
}

func encodeEdits(edits map[string]entry) []byte {
	var data []byte
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		data = appendEntry(data, "", path, new(edits[path]))
	}
	return data
}

func decode(data []byte, each func(path string, e entry)) error {
	for len(data) > 0 {
		path, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < entryBytes {
			return errDamaged
		}
		number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(rest[8*i:])) }
		each(string(path), entry{
			stamp: stamp{size: number(0), mtime: number(1), ctime: number(2), inode: uint64(number(3))},
			id:    blobID(rest[32:]), lfID: blobID(rest[52:]),
			kind: kind(rest[72]), sha256: rest[73] != 0, racy: rest[74] != 0, aliased: rest[75] != 0,
		})
		data = rest[entryBytes:]
	}
	return nil
}
