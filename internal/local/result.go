package local

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

// HoldsResult implements parts.ResultHolder. A shared task's result comes from the store, since any replica may apply it.
func (m *Machine) HoldsResult(t task.Task) bool {
	return !m.isShared() && m.Dir(t.ID).Has(home.ResultFile)
}

// ReadResult implements gate.ResultReader.
func (m *Machine) ReadResult(t task.Task) (*task.ResultFile, string) {
	if m.isShared() || !t.RunsHere() {
		return nil, ""
	}
	dir := m.Dir(t.ID)
	info, err := os.Stat(dir.Path(home.ResultFile))
	switch {
	case errors.Is(err, fs.ErrNotExist) && dir.Has(home.RequestFile):
		return &task.ResultFile{Missing: true}, ""
	case err != nil:
		return nil, ""
	}
	// A result that is too large for a task has no text there either.
	text, _ := readResult(dir, task.MaxResultBytes)
	return &task.ResultFile{Bytes: info.Size(), Modified: info.ModTime().UTC()}, string(text)
}

// keepResult returns a function that puts the result back as it is now. An apply may move or
// rewrite the file before it fails, and the next try must get what the person reviewed.
func (j job) keepResult() (restore func() error) {
	path := j.dir.Path(home.ResultFile)
	info, statErr := os.Stat(path)
	kept, err := readResult(j.dir, task.MaxExactResultBytes)
	return func() error {
		if statErr != nil || err != nil {
			return nil
		}
		if now, err := readResult(j.dir, task.MaxExactResultBytes); err == nil && j.dir.Has(home.ResultFile) && bytes.Equal(now, kept) {
			return nil
		}
		return renameio.WriteFile(path, kept, info.Mode().Perm(), renameio.WithTempDir(j.dir.Path()))
	}
}
