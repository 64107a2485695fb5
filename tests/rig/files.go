package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

func (h *Home) inWork(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(h.Work, name)
}

// Write writes a file, by default in the working directory, and returns its
// path. One that starts with #! is executable.
func (h *Home) Write(name, content string) string {
	h.T.Helper()
	path := h.inWork(name)
	require.NoError(h.T, os.MkdirAll(filepath.Dir(path), 0o755))
	if !strings.HasPrefix(content, "#!") {
		require.NoError(h.T, os.WriteFile(path, []byte(content), 0o644))
		return path
	}
	// A child that another test is forking could hold our descriptor, and make the script "busy".
	write := h.Program("/bin/sh", "-c", `cat > "$0" && chmod 755 "$0"`, path)
	write.Stdin = strings.NewReader(content)
	require.Zero(h.T, h.Finish(write).Code)
	return path
}

// Read returns a file's content.
func (h *Home) Read(name string) string {
	h.T.Helper()
	content, err := os.ReadFile(h.inWork(name))
	require.NoError(h.T, err)
	return string(content)
}

// Exists reports whether a file exists.
func (h *Home) Exists(name string) bool {
	_, err := os.Lstat(h.inWork(name))
	return err == nil
}

// Shell runs a shell line in the working directory, and returns its output. It must succeed.
func (h *Home) Shell(line string) string {
	h.T.Helper()
	result := h.Finish(h.Program("/bin/sh", "-ec", line))
	require.Zero(h.T, result.Code, "%s\n%s%s", line, result.Stdout, result.Stderr)
	return result.Stdout
}

// Repo makes the working directory a git repository with these files committed.
func (h *Home) Repo(files map[string]string) {
	h.T.Helper()
	for name, content := range files {
		h.Write(name, content)
	}
	h.Shell("git init -q -b main && git add -A && git commit -q --allow-empty -m start")
}

// Latch holds a job, or any other shell line, until the test lets it go on.
type Latch struct {
	h   *Home
	dir string
}

// Latch returns a closed latch.
func (h *Home) Latch() Latch {
	h.T.Helper()
	dir, err := os.MkdirTemp(h.Scratch, "latch")
	require.NoError(h.T, err)
	l := Latch{h: h, dir: dir}
	h.T.Cleanup(l.Open)
	return l
}

// Wait is the shell line that blocks until the latch opens, or its test is over.
func (l Latch) Wait() string {
	return fmt.Sprintf(`: > '%[1]s/reached'; while [ -d '%[1]s' ] && [ ! -e '%[1]s/open' ]; do sleep 0.05; done`, l.dir)
}

// Reached waits until something is waiting at the latch.
func (l Latch) Reached() {
	l.h.T.Helper()
	Eventually(l.h.T, "the latch to be reached", func() bool { return l.h.Exists(filepath.Join(l.dir, "reached")) })
}

// Open lets whatever waits go on.
func (l Latch) Open() { _ = os.WriteFile(filepath.Join(l.dir, "open"), nil, 0o600) }
