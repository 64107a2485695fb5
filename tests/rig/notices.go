package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

// Record returns a shell line that stores its stdin as one whole file in a
// scratch directory, for Recorded to read.
func (h *Home) Record(dir string) string {
	h.T.Helper()
	require.NoError(h.T, os.MkdirAll(h.Path(dir), 0o700))
	return fmt.Sprintf(`f=$(mktemp '%s/XXXXXXXX') && cat > "$f" && mv "$f" "$f.json"`, h.Path(dir))
}

// Recorder is Record as a config's command.
func (h *Home) Recorder(dir string) string { return Sh(h.Record(dir)) }

// Recorded returns what was stored in a directory, oldest first.
func Recorded[T any](h *Home, dir string) []T {
	h.T.Helper()
	paths, err := filepath.Glob(h.Path(dir, "*.json"))
	require.NoError(h.T, err)
	stored := map[string]time.Time{}
	for _, path := range paths {
		info, err := os.Stat(path)
		require.NoError(h.T, err)
		stored[path] = info.ModTime()
	}
	slices.SortFunc(paths, func(a, b string) int { return stored[a].Compare(stored[b]) })
	values := make([]T, len(paths))
	for i, path := range paths {
		require.NoError(h.T, json.Unmarshal([]byte(h.Read(path)), &values[i]))
	}
	return values
}

// Notices returns the notices that the recording channel has had for a task.
func (h *Home) Notices(id task.ID) []task.Notice {
	h.T.Helper()
	return slices.DeleteFunc(Recorded[task.Notice](h, "notices"), func(n task.Notice) bool { return n.Task.ID != id })
}

// Notice waits for a task's first notice of a kind. It makes no call to starter or the worker.
func (h *Home) Notice(id task.ID, kind task.NoticeKind) task.Notice {
	h.T.Helper()
	var notices []task.Notice
	index := -1
	Until(h.T, func() bool {
		notices = h.Notices(id)
		index = slices.IndexFunc(notices, func(n task.Notice) bool { return n.Kind == kind })
		return index >= 0
	}, func() string { return fmt.Sprintf("a %s notice of task %s; it has had %+v", kind, id, notices) })
	return notices[index]
}

// Outcome dispatches a task with these arguments to `run`, and returns its result notice.
func (h *Home) Outcome(args ...string) task.Notice {
	h.T.Helper()
	return h.Notice(h.Run(args...), task.NoticeResult)
}
