package agents

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
)

const patience, tick = time.Minute, 5 * time.Millisecond

// scratch is an environment with a new home, whose bin folder is on the PATH.
// The home's path is short, since sockets live in it.
func scratch(t *testing.T) (home string, env program.Env) {
	t.Helper()
	home, err := os.MkdirTemp("/tmp", "agents")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	return home, program.Env{"HOME=" + home, "PATH=" + home + "/bin"}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
}

// install puts a shell script on the scratch PATH.
func install(t *testing.T, home string, name Name, script string) {
	t.Helper()
	write(t, filepath.Join(home, "bin", string(name)), "#!/bin/sh\nPATH=/usr/bin:/bin\n"+script+"\n")
}

func listen(t *testing.T, socket string) net.Listener {
	t.Helper()
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}
