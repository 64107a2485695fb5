//go:build outside

package privacy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

const nobody = 65534

func asNobody(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}

// openHome is a home that only Rouse's own modes protect.
func openHome(t *testing.T) *rig.Home {
	t.Helper()
	require.Zero(t, os.Geteuid(), "this test needs root, to act as a second user")
	h := rig.New(t)
	h.Shell(fmt.Sprintf("chmod 755 '%[1]s/..' '%[1]s'; chmod 644 '%s'; mkdir -m 777 '%s'", h.Scratch, h.Config, h.State))
	return h
}

// listening returns the TCP addresses that a process listens on. All must be loopback.
func listening(h *rig.Home, pid int) (addresses []string) {
	own := map[string]bool{}
	fds, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, fd := range fds {
		link, _ := os.Readlink(fd)
		own[link] = true
	}
	loopback := map[string]string{"0100007F": "127.0.0.1", "00000000000000000000000001000000": "[::1]"}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(table)
		for row := range strings.Lines(string(rows)) {
			if f := strings.Fields(row); f[3] == "0A" && own["socket:["+f[9]+"]"] {
				host, hex, _ := strings.Cut(f[1], ":")
				port, _ := strconv.ParseUint(hex, 16, 16)
				require.Contains(h.T, loopback, host)
				addresses = append(addresses, fmt.Sprintf("%s:%d", loopback[host], port))
			}
		}
	}
	return addresses
}

func TestAnotherUserLearnsAndChangesNothing(t *testing.T) {
	t.Parallel()
	h := openHome(t).With("ROUSE_LISTEN=127.0.0.1:0")
	h.Repo(map[string]string{"plans.txt": "private\n"})
	latch := h.Latch()
	h.Write("job.sh", "echo private-output; "+latch.Wait())
	// A careless umask must open nothing.
	h.Shell(`umask 0; starter run --id private-done --session private-session --apply true -- true; starter wait private-done
		starter run --id private-task --title private-title -- sh job.sh; starter ui --json`)
	latch.Reached()
	worker := h.WorkerPID()

	d := doors{Socket: filepath.Join(h.State, home.Socket), Addresses: listening(h, worker), Task: "private-task"}
	require.GreaterOrEqual(t, len(d.Addresses), 5, "three of Temporal's, the UI and the metrics")
	require.NoError(t, filepath.WalkDir(h.State, func(name string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil {
			require.Zero(t, info.Mode().Perm()&0o077, name)
		}
		if entry.Type().IsRegular() || entry.IsDir() {
			d.Files = append(d.Files, name)
		}
		return nil
	}))
	d.Files = append(d.Files, fmt.Sprintf("/proc/%d/environ", worker))
	self, err := os.Executable()
	require.NoError(t, err)
	h.Shell(fmt.Sprintf("cp '%s' '%s'; chmod 755 '%[2]s'", self, h.Path("visitor")))
	input, _ := json.Marshal(d)
	visitor := asNobody(h.Program(h.Path("visitor"), visitArg))
	visitor.Stdin = bytes.NewReader(input)
	var got answers
	require.NoError(t, json.Unmarshal([]byte(h.Finish(visitor).Stdout), &got))

	require.Contains(t, visit(doors{Socket: d.Socket}).Socket["POST /v1/list"], "private-title", "the same request works for the owner")
	require.Contains(t, got.Socket["POST /v1/list"], "permission denied")
	for _, name := range d.Files {
		require.Contains(t, got.Files[name], "permission denied", name)
	}
	var served []string
	for _, address := range d.Addresses {
		require.Equal(t, map[string]string{"plain": "Unavailable", "TLS": "Unavailable"}, got.GRPC[address], address)
		for request, answer := range got.HTTP[address] {
			if !strings.HasPrefix(answer, "no answer") {
				require.NotContains(t, answer, "private-", request)
				require.NotContains(t, answer, h.Scratch, request)
			}
			if strings.HasPrefix(answer, "2") || strings.HasPrefix(answer, "3") {
				served = append(served, request)
			}
		}
	}
	require.ElementsMatch(t, []string{"GET /metrics", "GET /healthz"}, served, "only what ROUSE_LISTEN opens")

	for _, args := range [][]string{{"list"}, {"show", d.Task}, {"logs", d.Task}, {"cancel", d.Task}, {"ui"}, {"daemon", "stop"}, {"run", "--", "true"}} {
		result := h.Finish(asNobody(h.Command(args...)))
		require.NotZero(t, result.Code, args)
		require.Empty(t, result.Stdout, args)
		require.Regexp(t, "only its owner|belongs to user 0", result.Stderr, args)
	}
	require.Equal(t, worker, h.WorkerPID())
	latch.Open()
	done := h.Done("private-task")
	require.Equal(t, task.Succeeded, done.Outcome.Kind)
	require.Empty(t, done.Interrupted)
	require.Len(t, rig.JSON[[]task.Task](h, "list"), 2)
}

func TestCallerThatCannotWriteTheHomeIsRefused(t *testing.T) {
	t.Parallel()
	for name, restrict := range map[string]func(h *rig.Home){
		"its own, read-only": func(h *rig.Home) { h.Shell(fmt.Sprintf("chown %d '%s'; chmod 500 '%[2]s'", nobody, h.State)) },
		"not there yet":      func(h *rig.Home) { require.NoError(h.T, os.Remove(h.State)) },
		"on a read-only mount": func(h *rig.Home) {
			require.NoError(h.T, syscall.Mount("tmpfs", h.State, "tmpfs", syscall.MS_RDONLY, fmt.Sprintf("size=1m,mode=700,uid=%d", nobody)))
			h.T.Cleanup(func() { require.NoError(h.T, syscall.Unmount(h.State, syscall.MNT_DETACH)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := openHome(t)
			restrict(h)
			result := h.Finish(asNobody(h.Command("run", "--", "true")))
			require.NotZero(t, result.Code)
			require.Empty(t, result.Stdout)
			require.Contains(t, result.Stderr, "nothing was started")
			require.Contains(t, result.Stderr, "allow writes to "+h.State)
			require.Empty(t, h.Processes())
		})
	}
}
