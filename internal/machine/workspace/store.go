package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"
	"weak"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/inputs"
	"github.com/rouse/rouse/task"
)

const storeDir = "workspace"

// text is a string that keeps invalid UTF-8 on its way through JSON.
type text string

func (t text) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(t))
	return quoted[1 : len(quoted)-1], nil
}

func (t *text) UnmarshalText(data []byte) error {
	plain, err := strconv.Unquote(`"` + string(data) + `"`)
	*t = text(plain)
	return err
}

// format is the version of a journal, and of the manifests that are read through it.
// A baseline of format 1 has no ignored .env files, and no targets of links.
const format = 2

// baseline is the first line of a task's journal.
type baseline struct {
	Format int
	Digest envelope.Digest
	Doubt  string `json:",omitempty"`
	// Root is what the paths in reasons are relative to.
	Root                          text
	Env                           []text
	Watch, Output, Ignore, Writes patterns `json:",omitempty"`
	// IgnoreProse leaves out prose that nothing mentions. Mentioned is what the
	// job's command line mentions.
	IgnoreProse bool      `json:",omitempty"`
	Mentioned   []mention `json:",omitempty"`
	// Named holds the change time of each output that is a plain path, or 0.
	Named map[text]int64 `json:",omitempty"`
	// MayWrite holds the files whose changes during the run are probably the job's.
	MayWrite patterns `json:",omitempty"`
	// Setting identifies a check's environment and branch. It is empty for any other job.
	Setting envelope.Digest `json:",omitempty"`
	Parts   []part
	// Targets are the paths that the apply may overwrite and that no part holds. TargetFiles holds their files, by absolute path.
	Targets     []text `json:",omitempty"`
	TargetFiles []byte `json:",omitempty"`
	// Plan is set if a toolchain can name the job's inputs. Ignored then lists what git ignored at the time Started.
	Plan    *inputs.Plan `json:",omitempty"`
	Ignored []text       `json:",omitempty"`
	Started time.Time    `json:",omitzero"`
	// Covers and Gaps are those of the baseline's reading.
	Covers []envelope.Check      `json:",omitempty"`
	Gaps   []envelope.Difference `json:",omitempty"`
}

// part is the baseline of one tree.
type part struct {
	place
	Manifest envelope.Digest
	Edits    []byte `json:",omitempty"`
	// Linked holds the files that symlinks lead to outside the tree.
	Linked []byte `json:",omitempty"`
}

// progress is each later line. To lose the last lines is safe: the run then
// counts as not watched.
type progress struct {
	Marks []mark `json:",omitempty"`
	// Beside is the output of tasks that ran at the same time.
	Beside []pattern `json:",omitempty"`
	Ended  time.Time `json:",omitzero"`
	// Seen is the time up to which the marks are complete.
	Seen time.Time `json:",omitzero"`
	// Wrote is recorded once, at the first reading after the end.
	Wrote *ownWrites `json:",omitempty"`
}

// store keeps a journal for each task, and the manifests that they share. A
// task holds a manifest by a hard link, so the link count says who needs it.
// Nothing is synced to disk: a file that a power cut damages gives an error.
type store struct {
	dir string

	mu     sync.Mutex
	loaded map[envelope.Digest]weak.Pointer[manifest]
}

func (s *store) journal(id task.ID) string { return filepath.Join(s.dir, "tasks", string(id)+".jsonl") }

func (s *store) shared(manifest envelope.Digest) string {
	return filepath.Join(s.dir, "manifests", string(manifest))
}

func (s *store) held(id task.ID, manifest envelope.Digest) string {
	return filepath.Join(s.dir, "tasks", string(id)+"@"+string(manifest))
}

// hold stores the manifest for the task, unless it is there already.
func (s *store) hold(id task.ID, m *manifest) (envelope.Digest, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	link := func() error {
		if err := os.Link(s.shared(m.id), s.held(id, m.id)); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	}
	if m.id != "" && link() == nil {
		return m.id, nil
	}
	data := m.files.encode()
	m.id = envelope.Sum(data)
	s.remember(m)
	if link() == nil {
		return m.id, nil
	}
	// One name will do, under the lock, and a crash then leaves nothing to pile up.
	temp := s.shared("next")
	for _, dir := range []string{filepath.Dir(temp), filepath.Dir(s.journal(id))} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
	}
	if err := os.WriteFile(temp, data, 0o600); err != nil {
		return "", err
	}
	if err := os.Rename(temp, s.shared(m.id)); err != nil {
		return "", err
	}
	return m.id, link()
}

func (s *store) remember(m *manifest) {
	for id, pointer := range s.loaded {
		if pointer.Value() == nil {
			delete(s.loaded, id)
		}
	}
	s.loaded[m.id] = weak.Make(m)
}

func (s *store) view(id task.ID, p part) (view, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edits, err := decodeEdits(p.Edits)
	if err != nil {
		return view{}, err
	}
	v := view{s.loaded[p.Manifest].Value(), edits}
	if v.base == nil {
		data, err := os.ReadFile(s.held(id, p.Manifest))
		if err != nil {
			return view{}, err
		}
		v.base = &manifest{files: listing{}, id: p.Manifest}
		err = decode(data, func(dir string, f file) { v.base.files[dir] = append(v.base.files[dir], f) })
		if err != nil || envelope.Sum(data) != p.Manifest {
			return view{}, fmt.Errorf("%s: %w", s.held(id, p.Manifest), errDamaged)
		}
		s.remember(v.base)
	}
	return v, nil
}

// writeLine starts the line with a newline, which closes off a torn line before it.
func writeLine[Line baseline | progress](path string, flags int, line Line) error {
	data, err := json.Marshal(line)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(append([]byte{'\n'}, data...))
	return errors.Join(err, f.Close())
}

func (s *store) read(id task.ID) (baseline, []progress, error) {
	data, err := os.ReadFile(s.journal(id))
	if err != nil {
		return baseline{}, nil, err
	}
	lines := bytes.Split(bytes.TrimSpace(data), []byte{'\n'})
	var first baseline
	err = json.Unmarshal(lines[0], &first)
	if first.Format > format {
		return baseline{}, nil, fmt.Errorf("%s has format %d, and this Rouse reads up to %d: upgrade Rouse", s.journal(id), first.Format, format)
	}
	if err != nil || len(first.Parts) == 0 {
		return baseline{}, nil, fmt.Errorf("%s: %w", s.journal(id), errDamaged)
	}
	var later []progress
	for _, line := range lines[1:] {
		var p progress
		if json.Unmarshal(line, &p) == nil {
			later = append(later, p)
		}
	}
	return first, later, nil
}

func (s *store) remove(id task.ID, parts []part) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, p := range parts {
		errs = append(errs, unlessGone(os.Remove(s.held(id, p.Manifest))))
		if e, err := lstat(s.shared(p.Manifest)); err == nil && !e.aliased {
			errs = append(errs, unlessGone(os.Remove(s.shared(p.Manifest))))
		}
	}
	return errors.Join(append(errs, unlessGone(os.Remove(s.journal(id))))...)
}
