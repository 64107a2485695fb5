package rig

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

// OwnBinaries gives the home binaries of its own, which ReplaceBinaries may change.
func (h *Home) OwnBinaries() {
	h.T.Helper()
	h.Bin = h.Path("bin")
	h.Env = h.Env.With("PATH", h.Bin+":"+h.Env.Get("PATH"))
	require.NoError(h.T, os.Mkdir(h.Bin, 0o700))
	h.ReplaceBinaries()
}

// ReplaceBinaries puts new copies in place, as an installer does.
func (h *Home) ReplaceBinaries() {
	h.T.Helper()
	for _, name := range []string{"starter", "worker"} {
		next := filepath.Join(h.Bin, "next")
		// A child that another test is forking could hold our own descriptor, and make the copy "busy".
		require.Zero(h.T, h.Finish(h.Program("cp", filepath.Join(Bin, name), next)).Code)
		require.NoError(h.T, os.Rename(next, filepath.Join(h.Bin, name)))
	}
}
