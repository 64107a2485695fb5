//go:build !portable

package supervisor

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

// stallOf watches a script under the default rules, but with a short limit. Its stdin stays open and empty.
func stallOf(t *testing.T, script string, within time.Duration, files ...*os.File) *Event {
	t.Helper()
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	require.NoError(t, err)
	defer log.Close()
	stdin, keptOpen, err := os.Pipe()
	require.NoError(t, err)
	defer keptOpen.Close()
	defer stdin.Close()
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.ExtraFiles, cmd.SysProcAttr = dir, stdin, log, files, &syscall.SysProcAttr{Setsid: true}
	require.NoError(t, cmd.Start())
	defer func() { _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait() }()

	j := &job{tree: func(all []process) []process {
		return treeOf(all, "", func(p process) bool { return p.pid == cmd.Process.Pid })
	}}
	j.stream, err = stdin.Stat()
	require.NoError(t, err)
	watched := j.activity(log.Name(), "")
	watched.limit = time.Second
	watched.look = func() sight {
		// The CPU time would count the children of other tests, which this process collects.
		seen := j.look()
		seen.cpu = 0
		return seen
	}
	ctx, cancel := context.WithTimeout(t.Context(), within)
	defer cancel()
	event, _ := watched.awaitStall(ctx.Done())
	return event
}

func TestAWaitIsNotReportedAndAHangIs(t *testing.T) {
	t.Parallel()
	const hang = "mkfifo never; read line < never"
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	socket, err := listener.File()
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	// A client such as gh run watch prints nothing between its answers, and listens for nobody.
	client, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	require.NoError(t, err)
	defer client.Close()
	answers, err := client.File()
	require.NoError(t, err)
	t.Cleanup(func() { _ = answers.Close() })
	server, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	go func() { _, _ = io.Copy(server, rand.Reader) }()

	for name, c := range map[string]struct {
		script string
		files  []*os.File
		want   *task.Sign
	}{
		"a sleep":                {script: "sleep 700"},
		"a sleep after a label":  {script: "printf 'Downloading: '; sleep 700"},
		"a sleep after failures": {script: "echo 2 failed; sleep 700"},
		"an idle server":         {script: hang, files: []*os.File{socket}},
		"a writer of a file":     {script: "while :; do echo line >> out; done"},
		"a reader of a server":   {script: "cat <&3 >/dev/null", files: []*os.File{answers}},
		"a hang":                 {script: hang, want: new(task.Sign)},
		"a hang after a label":   {script: "printf 'Downloading: '; " + hang, want: new(task.Sign)},
		"a read of stdin":        {script: "printf 'Name: '; read name", want: new(task.SignInput)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.want == nil {
				require.Nil(t, stallOf(t, c.script, 3*time.Second, c.files...))
				return
			}
			require.Equal(t, &Event{Kind: Stalled, Quiet: task.Duration(time.Second), Sign: *c.want}, stallOf(t, c.script, patience))
		})
	}
}
