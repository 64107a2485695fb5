package rig

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

// ViteProject makes the working directory a project in which `npm run dev` starts
// a real dev server on a free loopback port. It is for tests tagged `outside`.
func (h *Home) ViteProject() {
	h.T.Helper()
	tools := cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools"))
	vite := filepath.Join(tools, "vite", "node_modules", ".bin", "vite")
	require.FileExists(h.T, vite, "run .ci/install-vite")
	h.Write("index.html", "<p>served</p>")
	h.Write("package.json", `{"scripts": {"dev": "'`+vite+`' --host 127.0.0.1 --port 0"}}`)
	h.Write(".npmrc", "update-notifier=false\n")
}
