package local

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/task"
)

const (
	// retirePause keeps the deletion of an environment out of the way of the next notices.
	retirePause = 100 * time.Millisecond
	// neededPause comes between two looks at a task whose environment is still needed.
	neededPause = 500 * time.Millisecond
)

// retireIn has KeepUp retire a task. If the process is killed first, the next one's first tidy makes up for that.
func (m *Machine) retireIn(pause time.Duration, id task.ID) {
	if _, planned := m.retiring.LoadOrStore(id, nil); !planned {
		time.AfterFunc(pause, func() {
			select {
			case m.due <- id:
			case <-m.closed.Done():
			}
		})
	}
}

// retireAsPlanned leaves a task alone that has started again, still runs or has been forgotten.
func (m *Machine) retireAsPlanned(id task.ID) error {
	unlock, _ := m.deleting.Lock(context.Background(), id)
	defer unlock()
	_, planned := m.retiring.LoadAndDelete(id)
	if _, open := m.OpenTask(id); open || !planned || supervisor.Watched(m.Dir(id)) {
		return nil
	}
	if m.Hooks.NeedsEnv(id) {
		m.retireIn(neededPause, id)
		return nil
	}
	return m.retire(id)
}

// retire deletes a task's saved environment and stops watching its workspace. The
// secrets that the log holds anyway are kept, so that the log can still be masked.
func (m *Machine) retire(id task.ID) error {
	if !m.isShared() {
		m.workspace.Release(id)
	}
	dir := m.Dir(id)
	if !dir.Has(home.CallerFile) {
		return nil
	}
	if locale := localeOf(dir); encodingOf(locale) != nil {
		if err := home.Publish(dir, localeFile, locale); err != nil {
			return err
		}
	}
	logged, err := secretsInLog(dir, m.Secrets(id))
	if err != nil {
		return err
	}
	if len(logged) > 0 {
		err = home.Publish(dir, home.SecretsFile, logged)
	} else {
		err = os.RemoveAll(dir.Path(home.SecretsFile))
	}
	if err != nil {
		return err
	}
	if dir.Has(home.ExitFile) {
		// Only a job with no exit record has to be found by its process, and the file takes a whole block.
		_ = os.Remove(dir.Path(home.JobFile))
	}
	return errors.Join(os.Remove(dir.Path(home.CallerFile)), os.RemoveAll(dir.Path(searchFile)))
}

// Forget deletes all that the machine holds of a task.
func (m *Machine) Forget(id task.ID) (err error) {
	unlock, _ := m.deleting.Lock(context.Background(), id)
	defer unlock()
	// A directory among the home's own is left to the home, where another task may have it by now.
	m.released.Delete(id)
	if m.retiring.Delete(id); !m.isShared() {
		err = m.workspace.Forget(id)
	}
	return errors.Join(err, os.RemoveAll(m.Dir(id).Path()))
}
