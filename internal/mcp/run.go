package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/client"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

type runArgs struct {
	Argv  []string          `json:"argv" jsonschema:"The program and its arguments. No shell reads them unless shell is true."`
	Dir   string            `json:"dir" jsonschema:"The absolute path of the directory to run in."`
	Env   map[string]string `json:"env,omitempty" jsonschema:"Variables to add. The job gets this server's environment, not your shell's, so pass what it needs, such as PATH."`
	Shell bool              `json:"shell,omitempty" jsonschema:"Join argv with spaces and run it as a shell line, with pipefail."`
	Stdin string            `json:"stdin,omitempty" jsonschema:"Text that the job gets as its input."`
	Why   string            `json:"why,omitempty" jsonschema:"The question that the job answers."`
	Title string            `json:"title,omitempty" jsonschema:"A short name for the job."`

	Timeout  string    `json:"timeout,omitempty" jsonschema:"Stop the job after this long, such as 90s or 2h."`
	Grace    string    `json:"grace,omitempty" jsonschema:"When the job is stopped, how long it has between SIGTERM and SIGKILL. The default is 5s."`
	Stall    string    `json:"stall,omitempty" jsonschema:"Report once if the job prints nothing and uses no CPU for this long. The default is 10m, and 0 means never."`
	WakeOn   string    `json:"wake_on,omitempty" jsonschema:"A regular expression. You and the user are told of the first line of output that matches, such as a server's ready line, and the job goes on."`
	After    []task.ID `json:"after,omitempty" jsonschema:"Start only once these tasks have succeeded."`
	TailFile string    `json:"tail_file,omitempty" jsonschema:"A log file that the job writes, to show the end of."`
	ID       task.ID   `json:"id,omitempty" jsonschema:"Use this ID. The same request again starts nothing."`
	sessionArg

	On        string   `json:"on,omitempty" jsonschema:"Run the job on a fleet worker that serves this queue. Of the variables, only those in env and send_env go with it."`
	SendEnv   []string `json:"send_env,omitempty" jsonschema:"With on: the names of this server's variables to send along."`
	OnTimeout string   `json:"on_timeout,omitempty" jsonschema:"With on: how long the queue or the runner may not answer. The default is 1m."`

	Wake   bool     `json:"wake,omitempty" jsonschema:"Refuse the job unless this session can be woken. It is woken by default."`
	NoWake bool     `json:"no_wake,omitempty" jsonschema:"Do not wake this session."`
	Resume bool     `json:"resume,omitempty" jsonschema:"If this session has closed by then, continue it headless."`
	Report bool     `json:"report,omitempty" jsonschema:"Have a fresh agent put the result in plain words for the user. It costs a model call."`
	Notify []string `json:"notify,omitempty" jsonschema:"Tell the user only on the channels with these names."`
	Apply  string   `json:"apply,omitempty" jsonschema:"A shell line or an HTTP address that applies the result, if it still fits."`
	Target string   `json:"target,omitempty" jsonschema:"A name for what apply writes to."`

	Watch       []string `json:"watch,omitempty" jsonschema:"Only files matching these globs count as changes. Default: the whole git repository."`
	Output      []string `json:"output,omitempty" jsonschema:"Globs of the files that the job writes, which do not count as changes."`
	Ignore      []string `json:"ignore,omitempty" jsonschema:"Globs of other files whose changes do not count."`
	NoWorkspace bool     `json:"no_workspace,omitempty" jsonschema:"No file counts as a change."`
	Depends     []string `json:"depends,omitempty" jsonschema:"Session keys whose change makes the result advisory."`
	Requires    []string `json:"requires,omitempty" jsonschema:"Session keys whose change discards the result."`
	Probes      []string `json:"probe,omitempty" jsonschema:"Shell lines; a change in their output makes the result advisory."`
	OnlyIf      []string `json:"only_if,omitempty" jsonschema:"Shell lines; a silent exit 1 discards the result."`
	Key         string   `json:"key,omitempty" jsonschema:"A newer task with this key discards this one."`
	MaxAge      string   `json:"max_age,omitempty" jsonschema:"A result older than this, such as 10m, is advisory."`
	Kind        string   `json:"kind,omitempty" jsonschema:"A named contract from the config or .rouse.yaml, or experiment, which ignores files. Default: the kind that the command matches; none turns that off."`
}

func (a runArgs) spec() (task.Spec, error) {
	// A server's own directory is wherever its client happened to start it.
	if !filepath.IsAbs(a.Dir) {
		return task.Spec{}, fmt.Errorf("dir is %.200q: give an absolute path, since this server does not know your working directory", a.Dir)
	}
	spec := task.Spec{
		ID: a.ID, Title: a.Title, Why: a.Why, Argv: a.Argv, Shell: a.Shell, Dir: a.Dir, TailFile: a.TailFile, After: a.After,
		WakeOn: a.WakeOn, On: a.On, Env: a.SendEnv,
		Delivery: task.Delivery{Notify: a.Notify, Report: a.Report, Wake: a.Wake, Resume: a.Resume, Apply: a.Apply, Target: a.Target},
		Contract: task.Contract{
			Kind: a.Kind, Watch: a.Watch, Output: a.Output, Ignore: a.Ignore, NoWorkspace: a.NoWorkspace, Depends: a.Depends, Requires: a.Requires,
			Probes: a.Probes, OnlyIf: a.OnlyIf, Key: a.Key,
		},
	}
	if a.On != "" {
		// They were given for the job, which would otherwise never see them.
		spec.Env = slices.AppendSeq(spec.Env, maps.Keys(a.Env))
		slices.Sort(spec.Env)
		spec.Env = slices.Compact(spec.Env)
	}
	if a.Grace != "" {
		spec.Grace = new(task.Duration)
	}
	err := errors.Join(
		parseDuration("grace", a.Grace, spec.Grace),
		parseDuration("timeout", a.Timeout, &spec.Timeout), parseDuration("stall", a.Stall, &spec.Stall),
		parseDuration("max_age", a.MaxAge, &spec.Contract.MaxAge), parseDuration("on_timeout", a.OnTimeout, &spec.Patience),
	)
	spec.NoStall = a.Stall != "" && spec.Stall == 0
	return spec, err
}

// parseDuration leaves the default in place of an empty text.
func parseDuration(name, text string, into *task.Duration) error {
	if text == "" {
		return nil
	}
	if err := into.UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// jobEnv lays the given variables over the server's. The server's session
// markers go, since they are stale after a /clear.
func jobEnv(server program.Env, given map[string]string) (program.Env, error) {
	env := agents.Scrub(server)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(given[name], 0):
			return nil, fmt.Errorf("env %.60q is not a usable variable: a name has no = and nothing has a NUL byte", name)
		case slices.Contains([]string{"ROUSE_HOME", "ROUSE_CONFIG", "ROUSE_SESSION"}, name):
			return nil, fmt.Errorf("env may not set %s: drop it, or set it where the server is started", name)
		}
		env = env.With(name, given[name])
	}
	// A job with a HOME of its own is still told of on the user's channels.
	config, err := home.FindConfig(server)
	if moved, _ := home.FindConfig(env); moved != config {
		env = env.With("ROUSE_CONFIG", config)
	}
	return env, err
}

func (c call) run(ctx context.Context, args runArgs) (string, error) {
	spec, err := args.spec()
	if err != nil {
		return "", err
	}
	spec.Session = c.worker.Session(args.Session, c.agent)
	caller := c.worker
	if caller.Env, err = jobEnv(c.worker.Env, args.Env); err != nil {
		return "", err
	}
	// One job's variables must not become the worker's.
	if err := c.worker.EnsureWorker(ctx); err != nil {
		return "", err
	}
	d, err := caller.Dispatch(ctx, client.Ask{Spec: spec, Agent: c.agent, NoWake: args.NoWake, Input: []byte(args.Stdin)})
	if err != nil {
		return "", err
	}
	opening := fmt.Sprintf("Started task %s in %s.", d.ID, d.Dir)
	if d.Existing {
		opening = fmt.Sprintf("Task %s was started before, and is not started again.", d.ID)
	}
	advice := "You will not be woken, so do not promise to report back. The wait and show tools give the result."
	if d.Delivery.Wake {
		advice = "Tell the user what you started and end your turn. Do not poll."
	}
	return strings.Join(slices.Concat([]string{opening}, d.Told, d.Remarks, []string{advice}), "\n"), nil
}
