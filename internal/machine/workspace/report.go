package workspace

import (
	"cmp"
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

// A notice must show the result on a phone's screen too, below its reasons and notes.
const (
	maxReasons     = 6
	maxNamesInNote = 4
)

// report gathers what differs from a baseline, by absolute path.
type report struct {
	job *job
	// asked is the time up to which every change is in the report.
	asked time.Time
	// ended is when the job ended, or zero while it runs.
	ended      time.Time
	changes    map[string]change
	leftOut    map[string]bool
	unreadable map[string]error
	// wrote holds the files as the job left them. It is final once settled is set.
	wrote   map[string]entry
	settled bool
	// probable is true for each of the changes that is probably the job's.
	probable map[string]bool
	// named are the outputs that the job wrote, of those that are plain paths.
	named []text
	// gone names the work trees that no longer exist.
	gone []envelope.Difference
	// prose holds the changes that the rule for prose left out, and unnamed those that the reasons only count.
	prose, unnamed map[string]change
	// built are the ignored paths that are taken for the output of the job's build.
	built []string
	// notes say what is known of the job's inputs, and awaited is the answer that would tell more.
	notes   []envelope.Difference
	awaited *answer
}

type change struct {
	code envelope.ReasonCode
	now  entry
}

func (j *job) newReport() (r *report, err error) {
	r = &report{job: j, changes: map[string]change{}, leftOut: map[string]bool{}, unreadable: map[string]error{}, wrote: map[string]entry{}, probable: map[string]bool{}}
	r.prose = map[string]change{}
	j.mu.Lock()
	defer j.mu.Unlock()
	r.asked, r.ended, r.settled = time.Now(), j.ended, j.wrote != nil
	if r.settled {
		r.named = j.wrote.Named
		r.wrote, err = decodeEdits(j.wrote.Files)
	}
	return r, err
}

func (r *report) compare(path string, was, now entry) {
	switch was = r.baselineOf(path, was, now); {
	case was.compare(now) == same:
	case was.kind == absent:
		r.changes[path] = change{envelope.FileAdded, now}
	case now.kind == absent:
		r.changes[path] = change{envelope.FileDeleted, now}
	case was.compare(now) == tooLarge:
		r.changes[path] = change{envelope.FileTooLarge, now}
	default:
		r.changes[path] = change{envelope.FileChanged, now}
	}
}

// recall adds a file that is at its baseline now, but was not always.
func (r *report) recall(s sign) {
	known, differs := r.changes[string(s.Path)]
	switch {
	case s.Sure && (!differs || known.code == envelope.FileMayHaveDiffered):
		r.changes[string(s.Path)] = change{code: envelope.FileRestored}
	case !differs:
		r.changes[string(s.Path)] = change{code: envelope.FileMayHaveDiffered}
	}
}

// markAdded remembers files that were there when the job ended, since it may
// have read them. A few are enough: the others count for as long as they exist.
func (r *report) markAdded() {
	marked := 0
	for path, c := range r.changes {
		if at := c.now.changedAt(); c.code == envelope.FileAdded && !at.After(r.ended) && marked < maxReasons {
			r.job.mark(mark{sign{text(path), true}, at}, time.Time{})
			marked++
		}
	}
}

func (r *report) reading() envelope.Reading {
	reading := envelope.Reading{Digest: r.job.Digest, Doubt: r.doubt(), Differences: slices.Concat(r.gone, r.differences())}
	if len(reading.Differences) > 0 {
		reading.Digest = envelope.Sum(fmt.Appendf(nil, "%s %#v", r.job.Digest, reading.Differences))
	}
	note := func(code envelope.ReasonCode, paths []string) {
		if len(paths) > 0 {
			reading.Notes = append(reading.Notes, envelope.Difference{Code: code, Subject: listInWords(r.relative(paths...), maxNamesInNote), Count: len(paths)})
		}
	}
	reading.Notes = r.notes
	note(envelope.FilesWritten, slices.Concat(r.writtenPaths(), r.built))
	note(envelope.FilesLeftOut, slices.Collect(maps.Keys(r.leftOut)))
	return reading
}

// differences names each changed file, or sums them up by directory if they are many.
func (r *report) differences() []envelope.Difference {
	changes := map[string]change{}
	var probable, others, unnamed []string
	for abs, c := range r.changes {
		path := r.relative(abs)[0]
		if changes[path] = c; r.probable[abs] {
			probable = append(probable, path)
		} else if _, found := r.unnamed[abs]; found {
			unnamed = append(unnamed, path)
		} else {
			others = append(others, path)
		}
	}
	// The state tells a second edit from the first, which an accept may have covered.
	stateOf := func(paths []string) envelope.Digest {
		var state []byte
		for _, path := range paths {
			c := changes[path]
			if state = fmt.Appendf(state, "%q %s %d %x", path, c.code, c.now.kind, c.now.id); !c.now.hashed() {
				state = fmt.Append(state, c.now.stamp)
			}
		}
		return envelope.Sum(state)
	}
	var differences []envelope.Difference
	groups, rest := sumUp(others, maxReasons-min(1, len(probable))-min(1, len(unnamed)))
	rest = append(rest, slices.Sorted(slices.Values(unnamed))...)
	for _, g := range groups {
		d := envelope.Difference{Code: changes[g.paths[0]].code, Subject: quote(g.paths[0]), State: stateOf(g.paths)}
		if len(g.paths) > 1 {
			d.Code, d.Subject, d.Count = envelope.DirectoryChanged, quote(cmp.Or(g.dir, ".")+"/"), len(g.paths)
		}
		differences = append(differences, d)
	}
	if len(rest) > 0 {
		differences = append(differences, envelope.Difference{Code: envelope.MoreFiles, Count: len(rest), State: stateOf(rest)})
	}
	if slices.Sort(probable); len(probable) > 0 {
		differences = append(differences, envelope.Difference{
			Code: envelope.FilesProbablyWritten, Subject: listInWords(probable, maxNamesInNote), Count: len(probable), State: stateOf(probable),
		})
	}
	return differences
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
	return fmt.Sprintf("cannot read %s (%v): make it readable, or have git ignore it", quote(r.relative(path)[0]), err)
}

// relative returns paths as they are shown, from the workspace's root.
func (r *report) relative(paths ...string) []string {
	relative := slices.Clone(paths)
	for i, path := range paths {
		if rel, err := filepath.Rel(string(r.job.Root), path); err == nil {
			relative[i] = rel
		}
	}
	return relative
}

// quote keeps an odd name on one line, and apart from every other name.
func quote(name string) string {
	if utf8.ValidString(name) && !strings.ContainsFunc(name, func(r rune) bool { return r == '"' || !strconv.IsPrint(r) }) {
		return name
	}
	return strconv.Quote(name)
}
