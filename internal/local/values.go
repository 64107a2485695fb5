package local

import (
	"context"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// PutValue implements store.Values. Each value is a file that its digest names.
func (m *Machine) PutValue(_ context.Context, t task.Task, state store.FacetState, value string) error {
	dir := m.Dir(t.ID).Path(home.ValuesDir)
	if err := os.MkdirAll(dir, home.DirMode); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, string(state.Digest)), []byte(value), home.FileMode, renameio.WithTempDir(dir))
}

// Value implements store.Values.
func (m *Machine) Value(_ context.Context, t task.Task, state store.FacetState) (*string, error) {
	value, err := os.ReadFile(m.Dir(t.ID).Path(home.ValuesDir, string(state.Digest)))
	if err != nil {
		return nil, nil
	}
	return new(string(value)), nil
}
