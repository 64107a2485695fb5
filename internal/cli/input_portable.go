//go:build !linux || portable

package cli

import "io/fs"

// useOf knows nothing where there is no /proc.
func useOf(fs.FileInfo) pipeUse { return pipeUse{} }
