//go:build portable

package rig

// Portable is set where the binaries take the paths that they take on macOS.
const Portable = true
