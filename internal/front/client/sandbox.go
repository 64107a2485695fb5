package client

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// errSandboxed refuses to start a worker that would end with this command and
// take its jobs along, or that would confine the jobs of every other caller.
var errSandboxed = errors.New("none is running, and one started in this sandbox would not outlive it or would confine every job. " +
	"Run `starter daemon start` outside the sandbox, or use the MCP server (`starter setup`). `starter setup --service` keeps a worker running")

// sandboxVariables are set by Claude Code and Codex in the commands that they confine.
var sandboxVariables = []string{"SANDBOX_RUNTIME", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"}

// hostPIDNamespace is the name that Linux always gives its first PID namespace.
const hostPIDNamespace = "pid:[4026531836]"

// inSandbox reports whether this process is confined for the length of one command.
func (c Client) inSandbox() bool {
	if c.startedByWorker {
		// Whoever ran that worker by hand chose this place for it.
		return false
	}
	if slices.ContainsFunc(sandboxVariables, func(name string) bool { return c.Env.Get(name) != "" }) {
		return true
	}
	if namespace, err := os.Readlink("/proc/self/ns/pid"); err != nil || namespace == hostPIDNamespace {
		return false
	}
	// A container has a PID namespace too, but also sessions of its own. A session
	// whose leader is out of sight means that a command of that session made the namespace.
	if session, err := unix.Getsid(0); err == nil && session == 0 {
		return true
	}
	// These sandboxes start a new session too, and stay as the namespace's first process.
	cmdline, _ := os.ReadFile("/proc/1/cmdline")
	first := strings.Split(string(cmdline), "\x00")
	return filepath.Base(first[0]) == "codex-linux-sandbox" || (filepath.Base(first[0]) == "bwrap" && slices.Contains(first, "--die-with-parent"))
}
