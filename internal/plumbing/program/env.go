package program

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is an environment, as NAME=VALUE entries. It is the caller's, seldom this process's.
type Env []string

// Get returns a variable's value, or "" if it is unset.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Has reports whether a variable is set, if only to nothing.
func (e Env) Has(name string) bool {
	return slices.ContainsFunc(e, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// Filter returns the variables whose names keep accepts. It is never nil: to
// os/exec, a nil environment means this process's own.
func (e Env) Filter(keep func(name string) bool) Env {
	kept := make(Env, 0, len(e))
	for _, entry := range e {
		if name, _, _ := strings.Cut(entry, "="); keep(name) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// With returns a copy with one variable set.
func (e Env) With(name, value string) Env {
	return append(e.Filter(func(other string) bool { return other != name }), name+"="+value)
}

// defaultPath is where execvp looks when PATH is unset.
const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// LookPath finds a program as a shell in dir with this environment would.
// exec.LookPath alone would search this process's PATH and directory.
func (e Env) LookPath(name, dir string) (string, error) {
	from := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		// Join would resolve ".." by its letters, which is wrong past a symlink.
		return cmp.Or(dir, ".") + "/" + path
	}
	if strings.Contains(name, "/") {
		return from(name), nil
	}
	for _, entry := range filepath.SplitList(cmp.Or(e.Get("PATH"), defaultPath)) {
		if path, err := exec.LookPath(from(filepath.Join(entry, name))); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
}
