package local

import (
	"errors"
	"os"
	"sync/atomic"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
)

const superviseArg = "rouse-supervise"

var canSupervise atomic.Bool

// Supervise lets the host's own binary be the supervisor of its jobs. Call it
// first in main: in a supervisor it never returns, and otherwise it does at once.
func Supervise() {
	if len(os.Args) > 2 && os.Args[1] == superviseArg {
		supervisor.Main(os.Args[2:], func(home.TaskDir) {})
		os.Exit(0)
	}
	canSupervise.Store(true)
}

func ownSupervisor() ([]string, error) {
	if !canSupervise.Load() {
		return nil, errors.New("local: call local.Supervise first in main, or set Options.Supervisor")
	}
	self, err := os.Executable()
	return []string{self, superviseArg}, err
}
