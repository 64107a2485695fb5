package rig

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

// NodeProgram returns the path of a program that .ci/install-GROUP has installed.
func (h *Home) NodeProgram(group, name string) string {
	h.T.Helper()
	tools := cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools"))
	path := filepath.Join(tools, group, "node_modules", ".bin", name)
	require.FileExists(h.T, path, "run .ci/install-"+group)
	return path
}

// ViteProject makes the working directory a project in which `npm run dev` starts
// a real dev server on a free loopback port. It is for tests tagged `outside`.
func (h *Home) ViteProject() {
	h.T.Helper()
	vite := h.NodeProgram("vite", "vite")
	h.Write("index.html", "<p>served</p>")
	h.Write("package.json", `{"scripts": {"dev": "'`+vite+`' --host 127.0.0.1 --port 0"}}`)
	h.Write(".npmrc", "update-notifier=false\n")
}
