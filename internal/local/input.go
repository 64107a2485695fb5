package local

import (
	"os"

	"github.com/rouse/rouse/task"
)

// HoldInput starts the supervisor of a task whose input is a stream. It holds the
// stream until the job is due, whatever becomes of this process.
func (m *Machine) HoldInput(id task.ID, stream *os.File) error {
	if err := id.Validate(); err != nil {
		return err
	}
	dir := m.home.Task(id)
	return m.launcher.StandBy(dir, dir, stream)
}
