package doctor

import (
	"context"
	"os"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// directory checks that a job and the worker can read the directory that the doctor runs in.
// macOS keeps Documents, Desktop and Downloads from a background process that
// has not been allowed there, though the caller can read them.
func (e Exam) directory(ctx context.Context, spec task.Spec) {
	dir, err := os.Getwd()
	if err != nil {
		return
	}
	// A job may be started by its caller, but a probe is always run by the worker.
	const list = "/bin/ls > /dev/null"
	spec.Dir, spec.Contract = dir, task.Contract{Kind: task.DoctorKind, NoWorkspace: true, Probes: []string{list}}
	spec.Argv, spec.Delivery = []string{list}, task.Delivery{Notify: []string{task.Inbox}}
	const fix = "Run `starter daemon stop`, then `starter daemon start` in a terminal that can read it. " +
		"On macOS, the service needs Full Disk Access for `worker`, in System Settings under Privacy & Security."
	switch t, err := e.throwaway(ctx, spec, patience, func(t task.Task) bool { return t.State == task.Done }); {
	case err != nil:
		e.fault("directory", err.Error(), fix)
	case t.Outcome.Kind != task.Succeeded:
		e.fault("directory", "a job cannot read "+dir+": "+t.Outcome.Detail+" "+t.Tail, fix)
	case t.Verdict.Class != envelope.Applicable:
		e.fault("directory", "the worker cannot read "+dir+", so it can check no result and run no apply there", fix)
	default:
		e.ok("directory", "a job can read "+dir)
	}
}
