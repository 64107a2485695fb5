package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/task"
)

// TaskDir is the directory that holds one task's files.
type TaskDir string

// Names of what a task directory holds.
const (
	RequestFile = "request.json"
	CallerFile  = "caller.json"  // the caller's environment
	AgentFile   = "agent.json"   // the calling agent's route
	SecretsFile = "secrets.json" // the secrets in the log, kept to mask it once the environment is gone
	LogFile     = "log"
	CutFile     = "log.cut" // what the log cap removed
	ResultFile  = "result"
	LaunchClaim = "launch.claim"
	JobFile     = "job.json" // the job's process
	ExitFile    = "exit.json"
	ApplyClaim  = "apply.claim"
	ApplyFile   = "apply.json" // how the apply ended
	WorkDir     = "work"       // where a job from Temporal runs, if it has no directory here
	ValuesDir   = "values"     // facet values, by digest
)

// ID returns the ID of the task.
func (d TaskDir) ID() task.ID { return task.ID(filepath.Base(string(d))) }

// Path names a file in the directory.
func (d TaskDir) Path(name ...string) string {
	return filepath.Join(append([]string{string(d)}, name...)...)
}

// Has reports whether a file exists.
func (d TaskDir) Has(name string) bool {
	_, err := os.Lstat(d.Path(name))
	return err == nil
}

// Claim makes a claim that holds across a power cut, and reports whether this
// call was the one that made it.
func (d TaskDir) Claim(name string) (bool, error) {
	file, err := os.OpenFile(d.Path(name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, FileMode)
	if errors.Is(err, os.ErrExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, errors.Join(file.Close(), d.Sync())
}

// Sync makes these files, and the directory's list of names, hold across a power cut.
func (d TaskDir) Sync(names ...string) error {
	for _, name := range append(names, ".") {
		file, err := os.Open(d.Path(name))
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Publish writes a record that a reader sees whole or not at all, and that
// holds across a power cut.
func Publish[T any](d TaskDir, name string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(d.Path(name), data, FileMode, renameio.WithTempDir(string(d))); err != nil {
		return err
	}
	return d.Sync()
}

// Post is Publish for a record's only writer, who calls Sync later.
func Post[T any](d TaskDir, name string, record T) error {
	draft := name + ".new"
	if err := Write(d, draft, record); err != nil {
		return err
	}
	return os.Rename(d.Path(draft), d.Path(name))
}

// Write is Publish for a record whose loss would only be reported, not acted
// on, and that nobody reads while it is being written.
func Write[T any](d TaskDir, name string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return os.WriteFile(d.Path(name), data, FileMode)
}

// Read returns a record. A missing one gives fs.ErrNotExist.
func Read[T any](d TaskDir, name string) (T, error) {
	var record T
	data, err := os.ReadFile(d.Path(name))
	if err != nil {
		return record, err
	}
	if err := json.Unmarshal(data, &record); err != nil {
		return record, fmt.Errorf("%s is damaged: %w", d.Path(name), err)
	}
	return record, nil
}
