package workspace

import (
	"sync"
	"time"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// sign is evidence that a file was not at its baseline for a time.
type sign struct {
	Path text
	// Sure is unset if all that is known is that the file was written.
	Sure bool `json:",omitempty"`
}

type mark struct {
	sign
	At time.Time
}

// job is one task's baseline, and what has been seen of its run.
type job struct {
	baseline
	// trackers is used only under the source's lock on the task.
	trackers []*tracker

	// mu guards the rest, and no other lock is taken under it.
	mu sync.Mutex
	// journal is empty until its first line has been written.
	journal string
	marks   map[sign]time.Time
	beside  map[pattern]bool
	ended   time.Time
	seen    time.Time
	wrote   *ownWrites
	// cutoff is a time by which every event of the run had been read.
	cutoff  time.Time
	unsaved progress
}

func newJob() *job {
	return &job{baseline: baseline{Format: format}, marks: map[sign]time.Time{}, beside: map[pattern]bool{}}
}

func (j *job) env() program.Env {
	env := make(program.Env, len(j.Env))
	for i, entry := range j.Env {
		env[i] = string(entry)
	}
	return env
}

func (j *job) replay(p progress) {
	for _, m := range p.Marks {
		j.marks[m.sign] = m.At
	}
	for _, output := range p.Beside {
		j.beside[output] = true
	}
	if !p.Ended.IsZero() {
		j.ended = p.Ended
	}
	if !p.Seen.IsZero() {
		j.seen = p.Seen
	}
	if p.Wrote != nil {
		j.wrote = p.Wrote
	}
}

// save keeps what it cannot write for the next try.
func (j *job) save() {
	j.mu.Lock()
	defer j.mu.Unlock()
	p := j.unsaved
	if (len(p.Marks)+len(p.Beside) > 0 || !p.Ended.IsZero() || !p.Seen.IsZero() || p.Wrote != nil) && writeLine(j.journal, 0, p) == nil {
		j.unsaved = progress{}
	}
}

// counts reports whether a file, by its absolute path, is in the task's own envelope.
func (j *job) counts(path string) bool {
	return !j.Output.matches(path) && (len(j.Watch) == 0 || j.Watch.matches(path))
}

// reaches is counts for a path that may be a directory.
func (j *job) reaches(path string) bool {
	return j.counts(path) || !j.Output.matches(path) && j.Watch.reaches(path)
}

// isOutput reports whether a path is the output of this task, or of one that
// ran beside it. The other task's word is not taken for a tracked file, which
// may be the source that this job reads.
func (j *job) isOutput(path string, tracked bool) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	for output := range j.beside {
		if !tracked && output.matches(path) {
			return true
		}
	}
	return j.Output.matches(path)
}

// runsBeside takes on the output of another task whose job is running.
func (j *job) runsBeside(other *job) {
	_, inside := under(string(j.Root), string(other.Root))
	_, around := under(string(other.Root), string(j.Root))
	if len(other.Output) == 0 || !inside && !around {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, output := range other.Output {
		if !j.beside[output] {
			j.beside[output], j.unsaved.Beside = true, append(j.unsaved.Beside, output)
		}
	}
}

func (j *job) running() bool { return j.endedAt().IsZero() }

func (j *job) endedAt() time.Time {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ended
}

// end is called once all events so far have been read. The first call holds.
func (j *job) end(at time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ended.IsZero() {
		j.ended, j.unsaved.Ended, j.cutoff = at, at, time.Now()
	}
}

// sealed reports whether the whole run is accounted for.
func (j *job) sealed() bool { return !j.ended.IsZero() && j.seen.After(j.ended) }

func (j *job) seenUpTo(at time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.sealed() {
		j.seen, j.unsaved.Seen = at, at
	}
}

// mark keeps the first time of each sign. noticed is when its event was read,
// if it has one: a file's times run behind the clock, and cannot show that a
// write came just after the end.
func (j *job) mark(m mark, noticed time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if first, known := j.marks[m.sign]; (known && !m.At.Before(first)) || j.sealed() || (!j.cutoff.IsZero() && noticed.After(j.cutoff)) {
		return
	}
	j.marks[m.sign], j.unsaved.Marks = m.At, append(j.unsaved.Marks, m)
}

// signs returns the marks that fall within the run.
func (j *job) signs() []sign {
	j.mu.Lock()
	defer j.mu.Unlock()
	var signs []sign
	for s, at := range j.marks {
		if j.ended.IsZero() || !at.After(j.ended) {
			signs = append(signs, s)
		}
	}
	return signs
}
