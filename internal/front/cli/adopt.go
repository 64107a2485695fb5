package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/taskflag"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/task"
)

func (a *app) adopt() *cobra.Command {
	var ask client.Ask
	command := &cobra.Command{
		Use:   "adopt [flags] PID",
		Short: "Be told when a process that is already running ends",
		Long: `Watch a running process as if run had started it. The baseline is taken now.

Rouse cannot take over a process's output, so the tail comes from a file: the one
that its stdout goes to (found on Linux), or --tail-file. The exit code is known on
Linux 6.15 and later; elsewhere the outcome is usually "ended".`,
		Example: "  starter adopt --why 'did training converge?' --tail-file train.log 4711",
		Args:    needs(cobra.ExactArgs(1), "give the ID of a running process"),
		RunE: func(cmd *cobra.Command, args []string) error {
			pid, err := strconv.Atoi(args[0])
			if err != nil {
				return task.Refuse(fmt.Errorf("%.40q is not a process ID", args[0]))
			}
			found, err := supervisor.Describe(pid)
			if err != nil {
				return task.Refuse(err)
			}
			spec := &ask.Spec
			if spec.TailFile != "" {
				// It is relative to this shell, not to the process.
				spec.TailFile, _ = filepath.Abs(spec.TailFile)
			}
			spec.Adopted, spec.Argv = found.Adopted, found.Argv
			spec.Dir, spec.TailFile = cmp.Or(spec.Dir, found.Dir), cmp.Or(spec.TailFile, found.TailFile)
			ask.Agent = a.agent()
			dispatched, err := a.worker.Dispatch(cmd.Context(), ask)
			if err != nil {
				return err
			}
			if spec.TailFile == "" {
				a.remark("Its output goes to no file that Rouse knows, so the notice will have no tail. If it writes a log, adopt it with --tail-file.")
			}
			return a.started(cmd.Context(), dispatched, ask.Waiting)
		},
	}
	taskflag.Shared(command.Flags(), &ask)
	return command
}
