package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/client"
	"github.com/rouse/rouse/task"
)

func (a *app) run() *cobra.Command {
	var ask client.Ask
	var after []string
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Start a job, and return at once",
		Long: `Start a job, print its ID, and say who will be told when it ends.

The job gets this directory, environment and umask, and no stdin. It outlives
this shell. A CMD is a shell line, run in the job's directory with its environment.`,
		Example: `  starter run --why "do the tests pass?" -- go test ./...
  starter run --shell --timeout 20m -- 'make build | tee build.log'
  starter run --kind experiment --report -- python train.py
  starter run --session s1 --depends doc --apply 'cp "$ROUSE_RESULT" summary.md' -- ./summarise`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("there is no command to run: give one after --")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			ask.Spec.Argv, ask.Agent = args, a.agent()
			for _, id := range after {
				ask.Spec.After = append(ask.Spec.After, task.ID(id))
			}
			dispatched, err := a.worker.Dispatch(cmd.Context(), ask)
			if err != nil {
				return err
			}
			if dispatched.Existing && ask.Spec.ID != "" {
				a.remark("Task %s was started before, and is not started again.", dispatched.ID)
			}
			return a.started(cmd.Context(), dispatched, ask.Waiting)
		},
	}
	flags := command.Flags()
	// What follows the command's name is the command's own.
	flags.SetInterspersed(false)
	taskFlags(command, &ask)
	spec := &ask.Spec
	flags.BoolVar(&spec.Shell, "shell", false, "run the command as a shell line, with pipefail")
	flags.StringArrayVar(&after, "after", nil, "start once the task with this `ID` has succeeded (repeatable)")
	flags.StringVar(&spec.On, "on", "", "run the job on a fleet worker that serves this `QUEUE`")
	flags.StringArrayVar(&spec.Env, "env", nil, "with --on, send the variable with this `NAME` along (repeatable)")
	flags.Var(duration(&spec.Patience), "on-timeout", "with --on, how long the queue or the runner may not answer (default "+task.DefaultPatience.String()+")")
	return command
}

// taskFlags adds the flags that run and adopt share.
func taskFlags(command *cobra.Command, ask *client.Ask) {
	flags := command.Flags()
	flags.SortFlags = false
	jobFlags(flags, ask)
	deliveryFlags(flags, ask)
	contractFlags(flags, &ask.Spec.Contract)
	_ = command.MarkFlagDirname("dir")
}

func jobFlags(flags *pflag.FlagSet, ask *client.Ask) {
	spec := &ask.Spec
	flags.StringVar(&spec.Title, "title", "", "a short `name` for the job (default: the command)")
	flags.StringVar(&spec.Why, "why", "", "the `question` that the job answers")
	flags.StringVar(&spec.Dir, "dir", "", "run in this `directory`")
	flags.Var(duration(&spec.Timeout), "timeout", "stop the job after this long")
	flags.Var(duration(&spec.Stall), "stall", "send one notice if the job prints nothing for this long")
	flags.StringVar(&spec.TailFile, "tail-file", "", "take the tail from this `file`, which the job writes")
	flags.StringVar((*string)(&spec.ID), "id", "", "use this `ID`; the same request again starts nothing")
	flags.BoolVar(&ask.Waiting, "wait", false, "wait for the result, and exit with the job's code")
}

func deliveryFlags(flags *pflag.FlagSet, ask *client.Ask) {
	delivery := &ask.Spec.Delivery
	flags.BoolVar(&delivery.Report, "report", false, "have a fresh agent put the result in plain words")
	flags.StringVar((*string)(&ask.Spec.Session), "session", "", "the `session` that asks (default: ROUSE_SESSION, else the calling agent's)")
	flags.BoolVar(&delivery.Wake, "wake", false, "refuse unless the session can be woken")
	flags.BoolVar(&ask.NoWake, "no-wake", false, "do not wake the session")
	flags.BoolVar(&delivery.Resume, "resume", false, "if the session has closed, continue it headless")
	flags.StringArrayVar(&delivery.Notify, "notify", nil, "tell only the channel with this `name` (repeatable)")
	flags.StringVar(&delivery.Apply, "apply", "", "apply the result with this `CMD` or HTTP address, if it still fits")
	flags.StringVar(&delivery.Target, "target", "", "a `name` for what --apply writes to")
}

func contractFlags(flags *pflag.FlagSet, c *task.Contract) {
	flags.StringArrayVar(&c.Watch, "watch", nil, "only files matching this `GLOB` count as changes (repeatable)")
	flags.StringArrayVar(&c.Output, "output", nil, "the job writes files matching this `GLOB`; they do not count (repeatable)")
	flags.BoolVar(&c.NoWorkspace, "no-workspace", false, "no file counts")
	flags.StringArrayVar(&c.Depends, "depends", nil, "a change to this session `KEY` gives advisory (repeatable)")
	flags.StringArrayVar(&c.Requires, "requires", nil, "a change to this session `KEY` gives discard (repeatable)")
	flags.StringArrayVar(&c.Probes, "probe", nil, "a change in this `CMD`'s output gives advisory (repeatable)")
	flags.StringArrayVar(&c.OnlyIf, "only-if", nil, "a silent exit 1 from this `CMD` gives discard (repeatable)")
	flags.StringVar(&c.Key, "key", "", "a newer task with this `key` discards this one")
	flags.Var(duration(&c.MaxAge), "max-age", "a result older than this is advisory")
	flags.StringVar(&c.Kind, "kind", "", "start from the contract with this `name`, from the config or .rouse.yaml")
}

// started prints a new task's ID and who will be told, or waits for it.
func (a *app) started(ctx context.Context, d api.Dispatched, wait bool) error {
	for _, remark := range d.Remarks {
		a.remark("%s", remark)
	}
	if wait {
		a.remark("Started %s. It goes on if this wait is interrupted.", d.ID)
		return a.waitFor(ctx, []api.TaskRequest{{ID: string(d.ID), Reader: d.Session}})
	}
	if err := emit(a, d, func(d api.Dispatched) { fmt.Fprintln(a.stdout, d.ID) }); err != nil {
		return err
	}
	for _, told := range d.Told {
		a.remark("%s", told)
	}
	return nil
}

func (a *app) rerun() *cobra.Command {
	var ask client.Ask
	command := &cobra.Command{
		Use:   "rerun ID",
		Short: "Run a task again, as a new one",
		Long: `Run a task's command again, with the same directory, contract and delivery. The
new task has a new ID, a fresh baseline, and this shell's environment.`,
		Example: "  starter rerun k3f9 --wait",
		RunE: func(cmd *cobra.Command, args []string) error {
			ask.Spec.Session, ask.Agent = task.SessionID(a.session), a.agent()
			dispatched, err := a.worker.Rerun(cmd.Context(), args[0], ask)
			if err != nil {
				return err
			}
			return a.started(cmd.Context(), dispatched, ask.Waiting)
		},
	}
	command.Flags().BoolVar(&ask.Waiting, "wait", false, "wait for the result, and exit with the job's code")
	return a.onTasks(command, cobra.ExactArgs(1), task.Filter{})
}

// durationFlag parses with the same code, and so the same words, as the config and the API.
type durationFlag struct{ value *task.Duration }

func duration(value *task.Duration) pflag.Value { return durationFlag{value} }

func (f durationFlag) Set(text string) error { return f.value.UnmarshalText([]byte(text)) }
func (f durationFlag) Type() string          { return "duration" }
func (f durationFlag) String() string {
	if *f.value == 0 {
		return ""
	}
	return f.value.String()
}
