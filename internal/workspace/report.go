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
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse/envelope"
)

const maxDetails = 20

// report gathers what differs from a baseline, by absolute path.
type report struct {
	job *job
	// ended is when the job ended, or zero while it runs.
	ended      time.Time
	changes    map[string]change
	leftOut    map[string]bool
	unreadable map[string]error
	// wrote holds the files as the job left them. It is final once settled is set.
	wrote   map[string]entry
	settled bool
	// named are the outputs that the job wrote, of those that are plain paths.
	named []text
}

// how is the way in which a file differs, in words.
type how string

const (
	wasChanged  how = "changed"
	wasAdded    how = "was added"
	wasDeleted  how = "was deleted"
	wasTooLarge how = "was written, and is too large to compare"
	wasRestored how = "changed while the job ran, and was restored"
	wasWritten  how = "was written while the job ran and may have differed"
)

type change struct {
	how how
	now entry
}

func (j *job) newReport() (r *report, err error) {
	r = &report{job: j, changes: map[string]change{}, leftOut: map[string]bool{}, unreadable: map[string]error{}, wrote: map[string]entry{}}
	j.mu.Lock()
	defer j.mu.Unlock()
	if r.ended, r.settled = j.ended, j.wrote != nil; r.settled {
		r.named = j.wrote.Named
		r.wrote, err = decodeEdits(j.wrote.Files)
	}
	return r, err
}

func (r *report) compare(path string, was, now entry) {
	switch was = r.baselineOf(path, was, now); {
	case was.compare(now) == same:
	case was.kind == absent:
		r.changes[path] = change{wasAdded, now}
	case now.kind == absent:
		r.changes[path] = change{wasDeleted, now}
	case was.compare(now) == tooLarge:
		r.changes[path] = change{wasTooLarge, now}
	default:
		r.changes[path] = change{wasChanged, now}
	}
}

// recall adds a file that is at its baseline now, but was not always.
func (r *report) recall(s sign) {
	known, differs := r.changes[string(s.Path)]
	switch {
	case s.Sure && (!differs || known.how == wasWritten):
		r.changes[string(s.Path)] = change{how: wasRestored}
	case !differs:
		r.changes[string(s.Path)] = change{how: wasWritten}
	}
}

func (r *report) reading(baseline envelope.Digest) envelope.Reading {
	reading := envelope.Reading{Digest: baseline, Doubt: r.doubt()}
	if len(r.changes) == 0 {
		return reading
	}
	state := []byte(baseline)
	for _, path := range slices.Sorted(maps.Keys(r.changes)) {
		c := r.changes[path]
		reading.Details = append(reading.Details, r.name(path)+" "+string(c.how))
		state = fmt.Appendf(state, "%q %s %d %x", path, c.how, c.now.kind, c.now.id)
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
	if rel, err := filepath.Rel(string(r.job.Root), path); err == nil {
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
