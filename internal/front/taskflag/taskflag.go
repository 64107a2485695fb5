// Package taskflag has the flags that describe a task, for the command line and for scenario files.
package taskflag

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
)

// Run adds the flags of run, which are also the keys of a scenario's `run`.
func Run(flags *pflag.FlagSet, ask *client.Ask) (after *[]string) {
	Shared(flags, ask)
	spec := &ask.Spec
	flags.BoolVar(&spec.Shell, "shell", false, "run the command as a shell line, with pipefail")
	after = flags.StringArray("after", nil, "start once the task with this `ID` has succeeded (repeatable)")
	flags.BoolVar(&spec.Replace, "replace", false, "with --key, cancel the job that this one overtakes")
	flags.BoolVar(&spec.Contract.Refresh, "refresh", false, "run this test, lint or build again when its result is stale")
	flags.StringVar(&spec.On, "on", "", "run the job on a fleet worker that serves this `QUEUE`")
	flags.StringArrayVar(&spec.Env, "env", nil, "with --on, send the variable with this `NAME` along (repeatable)")
	flags.Var(Duration(&spec.Patience), "on-timeout", "with --on, how long the queue or the runner may not answer (default "+task.DefaultPatience.String()+")")
	return after
}

// Shared adds the flags that run and adopt share.
func Shared(flags *pflag.FlagSet, ask *client.Ask) {
	flags.SortFlags = false
	jobFlags(flags, ask)
	Delivery(flags, ask)
	contractFlags(flags, &ask.Spec.Contract)
	_ = cobra.MarkFlagDirname(flags, "dir")
}

func jobFlags(flags *pflag.FlagSet, ask *client.Ask) {
	spec := &ask.Spec
	flags.StringVar(&spec.Title, "title", "", "a short `name` for the job (default: the command)")
	flags.StringVar(&spec.Why, "why", "", "the `question` that the job answers")
	flags.StringVar(&spec.Dir, "dir", "", "run in this `directory`")
	flags.Var(Duration(&spec.Timeout), "timeout", "stop the job after this long")
	flags.Func("grace", "when the job is stopped, wait this `duration` between SIGTERM and SIGKILL (default "+task.DefaultGrace.String()+")", func(text string) error {
		// A grace of 0 is not the same as none.
		spec.Grace = new(task.Duration)
		return spec.Grace.UnmarshalText([]byte(text))
	})
	flags.Func("stall", "report if the job prints nothing and uses no CPU for this `duration`; 0 for never (default: "+task.DefaultStall.String()+", unless it is seen to wait)", func(text string) error {
		// The flag takes 0 to mean never, where a spec takes it to mean the default.
		err := spec.Stall.UnmarshalText([]byte(text))
		spec.NoStall = spec.Stall == 0
		return err
	})
	flags.Var(Pattern(&spec.WakeOn), "wake-on", "report the first line that matches this `REGEX`; the job goes on (repeatable)")
	flags.StringVar(&spec.TailFile, "tail-file", "", "take the tail from this `file`, which the job writes")
	flags.StringVar((*string)(&spec.ID), "id", "", "use this `ID`; the same request again starts nothing")
	flags.BoolVar(&ask.Waiting, "wait", false, "wait for the result, and exit with the job's code")
}

// Delivery adds the flags that say who gets the result, and what is done with it.
func Delivery(flags *pflag.FlagSet, ask *client.Ask) {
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
	flags.Var(Duration(&c.MaxAge), "max-age", "a result older than this is advisory")
	flags.StringVar(&c.Kind, "kind", "", "start from the contract with this `name`, or none (default: the kind that the command matches)")
}

// durationFlag parses with the same code, and so the same words, as the config and the API.
type durationFlag struct{ value *task.Duration }

// Duration is the value of a flag that takes a length of time.
func Duration(value *task.Duration) pflag.Value { return durationFlag{value} }

func (f durationFlag) Set(text string) error { return f.value.UnmarshalText([]byte(text)) }
func (f durationFlag) Type() string          { return "duration" }
func (f durationFlag) String() string {
	if *f.value == 0 {
		return ""
	}
	return f.value.String()
}

// Pattern is the value of a flag that joins the regular expressions that it is given into one that matches any of them.
func Pattern(pattern *string) pflag.Value { return patternFlag{pattern} }

type patternFlag struct{ pattern *string }

func (f patternFlag) Set(text string) error {
	if *f.pattern != "" && text != "" {
		// The groups keep an option such as (?i) to its own pattern.
		text = "(?:" + *f.pattern + ")|(?:" + text + ")"
	}
	if text != "" {
		*f.pattern = text
	}
	return nil
}
func (f patternFlag) Type() string   { return "regex" }
func (f patternFlag) String() string { return *f.pattern }
