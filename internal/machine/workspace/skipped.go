package workspace

import "slices"

// A tree is shared by tasks with different outputs, and a job may write any
// number of files there. So a walk skips a path that is output to every task
// that it serves, and the tree reads it once a task asks for which it counts.

func (w *walk) canSkip(path string) bool {
	abs, tracked := w.abs(path), w.tracks(path)
	return !slices.ContainsFunc(w.served, func(j *job) bool { return !j.isOutput(abs, tracked) })
}

func (t *tree) isNeededBy(j *job, path string) bool {
	abs := t.abs(path)
	return !j.isOutput(abs, t.tracks(path)) && j.reaches(abs)
}

// needed returns the skipped paths that count for the task that asks.
func (t *tree) needed() []string {
	var paths []string
	for path := range t.skipped {
		if t.isNeededBy(t.asker, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
