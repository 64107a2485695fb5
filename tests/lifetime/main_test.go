// Package lifetime tests, through the built binaries, where a worker starts, what
// it takes from whoever starts it, and when it gives way to another.
package lifetime

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// starts counts the workers that have served the home.
func starts(h *rig.Home) int {
	return strings.Count(h.Read(filepath.Join(h.State, home.WorkerLog)), `"msg":"serving"`)
}
