package doctor

import (
	"context"
	"os"

	"github.com/rouse/rouse/task"
)

// directory checks that a job can read the directory that the doctor runs in.
// macOS keeps Documents, Desktop and Downloads from a background process that
// has not been allowed there, though the caller can read them.
func (e exam) directory(ctx context.Context, spec task.Spec) {
	dir, err := os.Getwd()
	if err != nil {
		return
	}
	spec.Dir, spec.Contract.NoWorkspace = dir, true
	spec.Argv, spec.Delivery = []string{"/bin/ls > /dev/null"}, task.Delivery{Notify: []string{task.Inbox}}
	const fix = "Run `starter daemon stop`, then `starter daemon start` in a terminal that can read it. " +
		"On macOS, the service needs Full Disk Access for `worker`, in System Settings under Privacy & Security."
	switch t, err := e.throwaway(ctx, spec, patience, func(t task.Task) bool { return t.State == task.Done }); {
	case err != nil:
		e.fault("directory", err.Error(), fix)
	case t.Outcome.Kind != task.Succeeded:
		e.fault("directory", "a job cannot read "+dir+": "+t.Outcome.Detail+" "+t.Tail, fix)
	default:
		e.ok("directory", "a job can read "+dir)
	}
}
