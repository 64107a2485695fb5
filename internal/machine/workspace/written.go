package workspace

import (
	"maps"
	"slices"

	"github.com/rouse/rouse/envelope"
)

// ownWrites is what a job wrote.
type ownWrites struct {
	// Files holds those under Writes, by absolute path, as the job left them.
	Files []byte `json:",omitempty"`
	// Named lists the outputs that are plain paths. They may be ignored, or never read.
	Named []text `json:",omitempty"`
}

// namedIn returns the change time of each pattern that is a plain path.
func namedIn(outputs patterns) map[text]int64 {
	named := map[text]int64{}
	for _, p := range outputs {
		if p.Glob == "" {
			named[p.Base] = stampAt(string(p.Base)).ctime
		}
	}
	return named
}

// findProbableWrites marks the changes that are probably the job's. They still
// count, since nothing tells who wrote a file. A deleted file has no time, and
// so may have gone after the job's end.
func (tr *tracker) findProbableWrites(r *report) {
	for abs, c := range r.changes {
		if path, inside := under(string(tr.tree.Root), abs); inside && tr.job.MayWrite.matches(abs) {
			now := tr.tree.files.get(path)
			r.probable[abs] = c.code != envelope.FileDeleted && now.kind != absent && r.duringRun(now.stamp)
		}
	}
}

// duringRun reports whether a file was last written before the job's end.
func (r *report) duringRun(now stamp) bool {
	return r.ended.IsZero() || !now.changedAt().After(r.ended)
}

// baselineOf returns what a file is compared with. For one that the job wrote,
// that is what it held when the job ended. Writes is the user's word that only the
// job writes a file, so every write to it up to then is taken for the job's.
func (r *report) baselineOf(path string, was, now entry) entry {
	if !r.settled && was.compare(now) != same && r.duringRun(now.stamp) && r.job.Writes.matches(path) {
		r.wrote[path] = now
	}
	// To delete a report that the job added changes nothing that it read.
	if left, ok := r.wrote[path]; ok && (was.kind != absent || now.kind != absent) {
		return left
	}
	return was
}

// keepWritten records what the job wrote, at the first reading after its end.
func (j *job) keepWritten(r *report) {
	if r.settled || r.ended.IsZero() || len(j.Writes)+len(j.Named) == 0 {
		return
	}
	for path, before := range j.Named {
		if now := stampAt(string(path)); now.ctime != 0 && now.ctime != before && r.duringRun(now) {
			r.named = append(r.named, path)
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.wrote = &ownWrites{Files: encodeEdits(r.wrote), Named: r.named}
	j.unsaved.Wrote = j.wrote
}

// writtenPaths lists what the job wrote.
func (r *report) writtenPaths() []string {
	paths := slices.Collect(maps.Keys(r.wrote))
	for _, path := range r.named {
		paths = append(paths, string(path))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
