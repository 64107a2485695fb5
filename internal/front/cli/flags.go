package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
)

// runFlags adds the flags of run, which are also the keys of a scenario's `run`.
func runFlags(flags *pflag.FlagSet, ask *client.Ask) (after *[]string) {
	taskFlags(flags, ask)
	spec := &ask.Spec
	flags.BoolVar(&spec.Shell, "shell", false, "run the command as a shell line, with pipefail")
	after = flags.StringArray("after", nil, "start once the task with this `ID` has succeeded (repeatable)")
	flags.BoolVar(&spec.Replace, "replace", false, "with --key, cancel the job that this one overtakes")
	flags.StringVar(&spec.On, "on", "", "run the job on a fleet worker that serves this `QUEUE`")
	flags.StringArrayVar(&spec.Env, "env", nil, "with --on, send the variable with this `NAME` along (repeatable)")
	flags.Var(duration(&spec.Patience), "on-timeout", "with --on, how long the queue or the runner may not answer (default "+task.DefaultPatience.String()+")")
	return after
}

// taskFlags adds the flags that run and adopt share.
func taskFlags(flags *pflag.FlagSet, ask *client.Ask) {
	flags.SortFlags = false
	jobFlags(flags, ask)
	deliveryFlags(flags, ask)
	contractFlags(flags, &ask.Spec.Contract)
	_ = cobra.MarkFlagDirname(flags, "dir")
}

func jobFlags(flags *pflag.FlagSet, ask *client.Ask) {
	spec := &ask.Spec
	flags.StringVar(&spec.Title, "title", "", "a short `name` for the job (default: the command)")
	flags.StringVar(&spec.Why, "why", "", "the `question` that the job answers")
	flags.StringVar(&spec.Dir, "dir", "", "run in this `directory`")
	flags.Var(duration(&spec.Timeout), "timeout", "stop the job after this long")
	flags.Var(optionalDuration{&spec.Grace}, "grace", "when the job is stopped, wait this long between SIGTERM and SIGKILL (default "+task.DefaultGrace.String()+")")
	flags.Var(stallFlag{durationFlag{&spec.Stall}, &spec.NoStall}, "stall", "report if the job prints nothing and uses no CPU for this long; 0 for never (default: "+task.DefaultStall.String()+", unless it is seen to wait)")
	flags.Var(patternFlag{&spec.WakeOn}, "wake-on", "report the first line that matches this `REGEX`; the job goes on (repeatable)")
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
	flags.StringArrayVar(&c.Ignore, "ignore", nil, "changes to files matching this `GLOB` do not count (repeatable)")
	flags.BoolVar(&c.NoWorkspace, "no-workspace", false, "no file counts")
	flags.StringArrayVar(&c.Depends, "depends", nil, "a change to this session `KEY` gives advisory (repeatable)")
	flags.StringArrayVar(&c.Requires, "requires", nil, "a change to this session `KEY` gives discard (repeatable)")
	flags.StringArrayVar(&c.Probes, "probe", nil, "a change in this `CMD`'s output gives advisory (repeatable)")
	flags.StringArrayVar(&c.OnlyIf, "only-if", nil, "a silent exit 1 from this `CMD` gives discard (repeatable)")
	flags.StringVar(&c.Key, "key", "", "a newer task with this `key` discards this one")
	flags.Var(duration(&c.MaxAge), "max-age", "a result older than this is advisory")
	flags.StringVar(&c.Kind, "kind", "", "start from the contract with this `name`, or none (default: the kind that the command matches)")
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

// stallFlag takes 0 to mean never, where a spec takes it to mean the default.
type stallFlag struct {
	durationFlag
	never *bool
}

func (f stallFlag) Set(text string) error {
	err := f.durationFlag.Set(text)
	*f.never = *f.value == 0
	return err
}

// optionalDuration is a duration for which 0 is not the same as none.
type optionalDuration struct{ value **task.Duration }

func (f optionalDuration) Set(text string) error {
	*f.value = new(task.Duration)
	return (*f.value).UnmarshalText([]byte(text))
}
func (f optionalDuration) Type() string { return "duration" }
func (f optionalDuration) String() string {
	if *f.value == nil {
		return ""
	}
	return (*f.value).String()
}
