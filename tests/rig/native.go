//go:build !portable

package rig

import "runtime"

// Portable is set where the binaries take the paths that they take on macOS.
const Portable = runtime.GOOS != "linux"
