package systemd

import (
	"crypto/rand"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// boot runs in mount and cgroup namespaces of its own, where the machine looks as
// if systemd had started it. The manager sees only the cgroup that it was put in.
const boot = `
mount -t tmpfs tmpfs /run && mkdir -p /run/systemd/system
mount -t tmpfs tmpfs /sys/fs/cgroup && mount -t cgroup2 cgroup2 /sys/fs/cgroup
exec /lib/systemd/systemd --user --unit=basic.target`

// Manager is a running `systemd --user`.
type Manager struct {
	// RuntimeDir is the XDG_RUNTIME_DIR through which it is reached.
	RuntimeDir string
	// Terminal is a cgroup under the manager's, like that of a terminal's window. Start commands in it.
	Terminal *os.File
}

// Start starts a manager, which is stopped at the test's end.
func Start(tb testing.TB) Manager {
	tb.Helper()
	root := "/sys/fs/cgroup"
	if _, err := os.Stat(root + "/unified"); err == nil {
		root += "/unified"
	}
	cgroup := filepath.Join(root, "rouse-test-"+rand.Text())
	open := func(path string) *os.File {
		require.NoError(tb, os.Mkdir(path, 0o755))
		dir, err := os.Open(path)
		require.NoError(tb, err)
		tb.Cleanup(func() { _ = dir.Close() })
		return dir
	}
	own := open(cgroup)
	tb.Cleanup(func() { removeCgroup(cgroup) })
	// A socket's path must be short, and the test's own directory is not.
	runtimeDir, err := os.MkdirTemp("", "systemd")
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(runtimeDir) })

	manager := exec.Command("unshare", "--mount", "--cgroup", "/bin/sh", "-ec", boot)
	manager.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + runtimeDir, "XDG_RUNTIME_DIR=" + runtimeDir, "SYSTEMD_LOG_TARGET=console"}
	manager.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(own.Fd())}
	manager.Stderr = tb.Output()
	require.NoError(tb, manager.Start())
	tb.Cleanup(func() { _, _ = manager.Process.Signal(syscall.SIGTERM), manager.Wait() })
	require.Eventually(tb, func() bool {
		_, err := os.Stat(filepath.Join(runtimeDir, "systemd", "private"))
		return err == nil
	}, time.Minute, 10*time.Millisecond, "systemd did not start")
	return Manager{RuntimeDir: runtimeDir, Terminal: open(filepath.Join(cgroup, "terminal"))}
}

// InTerminal makes a command start in the terminal's cgroup.
func (m Manager) InTerminal(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(m.Terminal.Fd())}
	return cmd
}

func removeCgroup(cgroup string) {
	var dirs []string
	_ = filepath.WalkDir(cgroup, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return nil
	})
	for _, dir := range slices.Backward(dirs) {
		_ = os.Remove(dir)
	}
}
