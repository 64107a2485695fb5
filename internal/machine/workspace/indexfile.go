package workspace

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"time"
)

// The index is read here because git prints its stat data only for debugging,
// which takes a third as long as the whole scan, and go-git reads neither a
// split nor a sparse index. The format is in gitformat-index(5).

const (
	statBytes    = 40
	extendedFlag = 0x4000

	formatMask    = 0o170000
	sparseMode    = 0o040000
	submoduleMode = 0o160000
)

var errIndexDamaged = errors.New("it is damaged: see what `git status` says")

// indexFile is the content of one file. Its files are named by their whole paths.
type indexFile struct {
	files []file
	// sparse is set if some entries stand for whole directories.
	sparse bool
	// shared names the file that a split index builds on, and edits says how.
	shared string
	edits  []byte
}

// offset reads git's own variable-length number, which is not binary.Uvarint's.
func (c *cursor) offset() (n uint) {
	for {
		next := c.take(1)[0]
		if n |= uint(next & 0x7f); next < 0x80 {
			return n
		}
		n = (n + 1) << 7
	}
}

func parseIndex(data []byte, idBytes int) (indexFile, error) {
	c := &cursor{rest: data[:max(0, len(data)-idBytes)]}
	signature, version, count := string(c.take(4)), c.uint32(), c.uint32()
	if signature != "DIRC" || count > len(data)/statBytes {
		return indexFile{}, errIndexDamaged
	}
	if version < 2 || version > 4 {
		return indexFile{}, fmt.Errorf("it has version %d, and this Rouse reads 2 to 4: upgrade Rouse", version)
	}
	x := indexFile{files: make([]file, count)}
	for i, last := 0, ""; i < count && !c.short; i++ {
		x.files[i] = c.indexEntry(version, idBytes, last)
		last = x.files[i].name
	}
	for len(c.rest) > 0 {
		switch name, body := string(c.take(4)), c.take(c.uint32()); {
		case c.short:
		case name == "sdir":
			x.sparse = true
		case name == "link" && len(body) >= idBytes:
			if id := body[:idBytes]; len(bytes.Trim(id, "\x00")) > 0 {
				x.shared, x.edits = "sharedindex."+hex.EncodeToString(id), body[idBytes:]
			}
		// Only an extension that starts with a capital may be passed over.
		case name[0] < 'A' || name[0] > 'Z':
			return indexFile{}, fmt.Errorf("it has the extension %q, which this Rouse does not know: upgrade Rouse", name)
		}
	}
	if c.short {
		return indexFile{}, errIndexDamaged
	}
	return x, nil
}

func (c *cursor) indexEntry(version, idBytes int, last string) (f file) {
	before, stat := len(c.rest), c.take(statBytes)
	field := func(i int) int64 { return int64(binary.BigEndian.Uint32(stat[4*i:])) }
	const second = int64(time.Second)
	f.stamp = stamp{ctime: field(0)*second + field(1), mtime: field(2)*second + field(3), inode: uint64(field(5)), size: field(9)}
	if format := field(6) & formatMask; format == submoduleMode || format == sparseMode {
		f.kind = directory
	}
	f.id = blobID(c.take(idBytes))
	if binary.BigEndian.Uint16(c.take(2))&extendedFlag != 0 {
		c.take(2)
	}
	if version == 4 {
		dropped := c.offset()
		c.short = c.short || dropped > uint(len(last))
		f.name = last[:uint(len(last))-min(dropped, uint(len(last)))] + string(c.text())
		return f
	}
	f.name = string(c.text())
	c.take((len(c.rest) - before) & 7) // An entry is padded to eight bytes.
	return f
}

// over returns the files of a split index, given those of its shared one.
func (x indexFile) over(shared []file) ([]file, error) {
	var deleted, replaced map[int]bool
	c := &cursor{rest: x.edits}
	if len(x.edits) > 0 {
		deleted, replaced = c.bitmap(len(shared)), c.bitmap(len(shared))
	}
	if c.short || len(replaced) > len(x.files) {
		return nil, errIndexDamaged
	}
	files, own := make([]file, 0, len(shared)+len(x.files)), x.files
	for i, f := range shared {
		if replaced[i] {
			f.entry, own = own[0].entry, own[1:]
		}
		if !deleted[i] {
			files = append(files, f)
		}
	}
	return append(files, own...), nil
}

// bitmap reads the bits below size that are set in an EWAH bitmap: markers that
// each give a run of equal words, and the number of literal words that follow.
func (c *cursor) bitmap(size int) map[int]bool {
	set, at := map[int]bool{}, 0
	c.take(4)
	words := &cursor{rest: c.take(8 * c.uint32())}
	c.take(4)
	for len(words.rest) > 0 && at < size {
		marker := words.uint64()
		end := at + 64*int(uint32(marker>>1))
		for ; marker&1 != 0 && at < min(end, size); at++ {
			set[at] = true
		}
		at = end
		for literals := marker >> 33; literals > 0 && !words.short; literals-- {
			for word, bit := words.uint64(), 0; bit < 64; bit, at = bit+1, at+1 {
				if word>>bit&1 != 0 && at < size {
					set[at] = true
				}
			}
		}
	}
	c.short = c.short || words.short
	return set
}
