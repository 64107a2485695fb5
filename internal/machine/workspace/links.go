package workspace

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// maxLinkedFiles is the most entries that a link is followed to. More are a data
// set or a package store, and these files are looked at in every reading.
const maxLinkedFiles = 1000

var errTooMany = errors.New("too many files")

// readLinked returns the files outside the tree that its symlinks lead to, by
// their paths through the links.
func (t *tree) readLinked() map[string]entry {
	if !t.usesGit() {
		return nil
	}
	linked := map[string]entry{}
	var h hasher
	for link, follow := range t.links {
		if !follow || t.files.get(link).kind != symlink {
			continue
		}
		target, err := realPath(t.abs(link))
		_, inside := under(string(t.Root), target)
		_, above := under(target, string(t.Root))
		if err != nil || inside || above {
			continue
		}
		files, err := filesUnder(target)
		t.links[link] = err == nil
		for _, rel := range files {
			// A file that cannot be read is taken to be absent, as it is for the job.
			if e, _ := h.read(join(target, rel), t.linked[join(link, rel)]); e.kind != absent {
				linked[join(link, rel)] = e
			}
		}
	}
	t.linked = linked
	return linked
}

// filesUnder lists the files in a directory, or "" for a file.
func filesUnder(target string) ([]string, error) {
	var files []string
	entries := 0
	err := filepath.WalkDir(target, func(path string, d fs.DirEntry, err error) error {
		rel, _ := under(target, path)
		switch entries++; {
		case entries > maxLinkedFiles:
			return errTooMany
		case err != nil:
		case d.IsDir() && (d.Name() == ".git" || isDropping(rel)):
			return fs.SkipDir
		case !d.IsDir() && !isDropping(rel):
			files = append(files, rel)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// compareLinked adds how the files behind the links differ from the baseline.
func (tr *tracker) compareLinked(r *report) {
	if tr.job.Format == 1 {
		return
	}
	t := tr.tree
	was, now := view{&manifest{}, tr.linked}, view{&manifest{}, t.readLinked()}
	var h hasher
	for _, path := range was.diff(now) {
		target, _ := realPath(t.abs(path))
		if _, known := r.changes[t.abs(path)]; known || !tr.counts(path) || tr.job.isOutput(target, false) {
			continue
		}
		e := now.get(path)
		if e.kind == absent && target != "" {
			// Its directory may only have grown past the limit.
			e, _ = h.read(target, was.get(path))
		}
		r.compare(t.abs(path), was.get(path), e)
	}
}
