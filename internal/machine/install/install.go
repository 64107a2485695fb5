// Package install finds the two binaries, which live side by side.
package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// Install is the directory that holds starter and worker.
type Install string

// Find returns the directory of the running binary, past any symlink to it.
func Find() (Install, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program's own path: %w", err)
	}
	// An upgrade may have removed the file by now; its directory is still right.
	if resolved, err := filepath.EvalSymlinks(self); err == nil {
		self = resolved
	}
	return Install(filepath.Dir(self)), nil
}

// Starter is the path of the starter binary.
func (i Install) Starter() string { return filepath.Join(string(i), "starter") }

// Worker is the path of the worker binary.
func (i Install) Worker() string { return filepath.Join(string(i), "worker") }

// WorkerVariables is all that a worker takes from whoever happens to start it.
var WorkerVariables = []string{
	"HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "ROUSE_HOME", "ROUSE_CONFIG", "ROUSE_TASK_QUEUE", "ROUSE_LISTEN",
	"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// WorkerEnv returns the clean environment of a worker and its supervisors.
func WorkerEnv(env program.Env) program.Env {
	return env.Filter(func(name string) bool {
		return slices.Contains(WorkerVariables, name) || strings.HasPrefix(name, "TEMPORAL_")
	})
}
