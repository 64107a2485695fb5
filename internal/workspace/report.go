package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rouse/rouse/envelope"
)

const maxDetails = 20

// report gathers what differs from a baseline, by absolute path.
type report struct {
	root       string
	changes    map[string]change
	unreadable map[string]error
}

type change struct {
	words string
	now   entry
}

func newReport(root text) *report {
	return &report{string(root), map[string]change{}, map[string]error{}}
}

func (r *report) compare(path string, was, now entry) {
	switch likeness := was.compare(now); {
	case likeness == same:
	case was.kind == absent:
		r.changes[path] = change{"was added", now}
	case now.kind == absent:
		r.changes[path] = change{"was deleted", now}
	case likeness == tooLarge:
		r.changes[path] = change{"was written, and is too large to compare", now}
	default:
		r.changes[path] = change{"changed", now}
	}
}

// recall adds the files that are at their baseline now, but were not always.
func (r *report) recall(signs []sign) {
	add := func(sure bool, words string) {
		for _, s := range signs {
			if _, differs := r.changes[string(s.Path)]; !differs && s.Sure == sure {
				r.changes[string(s.Path)] = change{words: words}
			}
		}
	}
	add(true, "changed while the job ran, and was restored")
	add(false, "was written while the job ran and may have differed")
}

func (r *report) reading(baseline envelope.Digest) envelope.Reading {
	reading := envelope.Reading{Digest: baseline, Doubt: r.doubt()}
	if len(r.changes) == 0 {
		return reading
	}
	state := []byte(baseline)
	for _, path := range slices.Sorted(maps.Keys(r.changes)) {
		c := r.changes[path]
		reading.Details = append(reading.Details, r.name(path)+" "+c.words)
		state = fmt.Appendf(state, "%q %s %d %x", path, c.words, c.now.kind, c.now.id)
		if !c.now.hashed() {
			state = fmt.Append(state, c.now.stamp)
		}
	}
	reading.Digest = envelope.Sum(state)
	slices.Sort(reading.Details)
	if len(reading.Details) > maxDetails {
		// Accept matches on the words, so they must tell one rest from another.
		rest := reading.Details[maxDetails-1:]
		last := fmt.Sprintf("and %d more files changed (%.6s)", len(rest), envelope.Sum([]byte(strings.Join(rest, "\n"))))
		reading.Details = append(reading.Details[:maxDetails-1], last)
	}
	return reading
}

func (r *report) doubt() string {
	if len(r.unreadable) == 0 {
		return ""
	}
	path := slices.Min(slices.Collect(maps.Keys(r.unreadable)))
	err := r.unreadable[path]
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return fmt.Sprintf("cannot read %s (%v): make it readable, or have git ignore it", r.name(path), err)
}

func (r *report) name(path string) string {
	if rel, err := filepath.Rel(r.root, path); err == nil {
		path = rel
	}
	return quote(path)
}

// quote keeps an odd name on one line, and apart from every other name.
func quote(name string) string {
	if utf8.ValidString(name) && !strings.ContainsFunc(name, func(r rune) bool { return r == '"' || !strconv.IsPrint(r) }) {
		return name
	}
	return strconv.Quote(name)
}
