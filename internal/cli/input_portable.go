//go:build !linux || portable

package cli

import (
	"io/fs"

	"github.com/rouse/rouse/internal/supervisor"
)

// useOf cannot tell whose a pipe is where there is no /proc.
func useOf(pipe fs.FileInfo) pipeUse {
	return pipeUse{fed: pipe.Mode()&fs.ModeNamedPipe != 0 && supervisor.InPipeline()}
}
