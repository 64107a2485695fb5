package rig

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/front/dev"
)

// Dev starts `starter dev`, and returns what it prints.
func (h *Home) Dev(listen, appURL string) (printed dev.Service, stop func()) {
	h.T.Helper()
	command := exec.Command(filepath.Join(Bin, "starter"), "--json", "dev", "--listen", listen, "--app", appURL)
	command.Dir, command.Env, command.Stderr = h.Work, h.Env, os.Stderr
	stdout, err := command.StdoutPipe()
	require.NoError(h.T, err)
	require.NoError(h.T, command.Start())
	stop = sync.OnceFunc(func() {
		_ = command.Process.Signal(os.Interrupt)
		assert.NoError(h.T, command.Wait())
	})
	h.T.Cleanup(stop)
	require.NoError(h.T, json.NewDecoder(stdout).Decode(&printed))
	return printed, stop
}
