package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/ci"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// runArgs is all that run takes. A model reads these descriptions only when it asks for them.
type runArgs struct {
	Argv  []string          `json:"argv,omitempty" jsonschema:"The program and its arguments."`
	CI    bool              `json:"ci,omitempty" jsonschema:"No argv: await the last push's CI."`
	Dir   string            `json:"dir" jsonschema:"The absolute path to run in."`
	Env   map[string]string `json:"env,omitempty" jsonschema:"Variables to add. The job does not get your shell's."`
	Shell bool              `json:"shell,omitempty" jsonschema:"Run argv as a shell line."`
	Stdin string            `json:"stdin,omitempty" jsonschema:"The job's input, as text."`
	Why   string            `json:"why,omitempty" jsonschema:"The question that the job answers."`
	Title string            `json:"title,omitempty" jsonschema:"A short name for lists and notices."`

	Timeout  string    `json:"timeout,omitempty" jsonschema:"Such as 90s or 2h. Default: none."`
	Grace    string    `json:"grace,omitempty" jsonschema:"Time between SIGTERM and SIGKILL."`
	Stall    string    `json:"stall,omitempty" jsonschema:"Report the job if idle this long. 0: never."`
	WakeOn   string    `json:"wake_on,omitempty" jsonschema:"A regular expression. You are told of the first line that matches, such as a server's ready line, and the job goes on."`
	After    []task.ID `json:"after,omitempty" jsonschema:"Tasks that must succeed first."`
	TailFile string    `json:"tail_file,omitempty" jsonschema:"A log file that the job writes."`
	ID       task.ID   `json:"id,omitempty" jsonschema:"A repeat with this ID starts nothing."`
	sessionArg

	On        string   `json:"on,omitempty" jsonschema:"A fleet's queue to run on."`
	SendEnv   []string `json:"send_env,omitempty" jsonschema:"With on: variables to send."`
	OnTimeout string   `json:"on_timeout,omitempty" jsonschema:"With on: how long to wait for a machine."`

	Wake   bool     `json:"wake,omitempty" jsonschema:"Refuse the job if you cannot be told of its end."`
	NoWake bool     `json:"no_wake,omitempty" jsonschema:"Tell only the user."`
	Resume bool     `json:"resume,omitempty" jsonschema:"Continue this session headless if it has closed."`
	Report bool     `json:"report,omitempty" jsonschema:"Have a model sum it up for the user."`
	Notify []string `json:"notify,omitempty" jsonschema:"Only these channels."`
	Apply  string   `json:"apply,omitempty" jsonschema:"A shell line or URL that applies a result that still fits."`
	Target string   `json:"target,omitempty" jsonschema:"What apply writes to."`

	Watch       []string `json:"watch,omitempty" jsonschema:"Globs that the result depends on. Default: the repository."`
	Output      []string `json:"output,omitempty" jsonschema:"Globs that the job writes."`
	Ignore      []string `json:"ignore,omitempty" jsonschema:"Globs whose changes do not count."`
	NoWorkspace bool     `json:"no_workspace,omitempty" jsonschema:"No file's change counts."`
	Depends     []string `json:"depends,omitempty" jsonschema:"Session keys; a change gives advisory."`
	Requires    []string `json:"requires,omitempty" jsonschema:"Session keys; a change discards."`
	Probes      []string `json:"probe,omitempty" jsonschema:"Shell lines; new output gives advisory."`
	OnlyIf      []string `json:"only_if,omitempty" jsonschema:"Shell lines; a silent exit 1 discards."`
	Key         string   `json:"key,omitempty" jsonschema:"A newer task with this key discards this one."`
	Replace     bool     `json:"replace,omitempty" jsonschema:"With key: also stop the older job."`
	MaxAge      string   `json:"max_age,omitempty" jsonschema:"An older result is advisory."`
	Refresh     bool     `json:"refresh,omitempty" jsonschema:"Rerun this check if you edit its files."`
	Kind        string   `json:"kind,omitempty" jsonschema:"A named contract. Default: by the command."`
}

func (a runArgs) spec() (task.Spec, error) {
	// A server's own directory is wherever its client happened to start it.
	if !filepath.IsAbs(a.Dir) {
		return task.Spec{}, fmt.Errorf("dir is %.200q: give an absolute path, since this server does not know your working directory", a.Dir)
	}
	spec := task.Spec{
		ID: a.ID, Title: a.Title, Why: a.Why, Argv: a.Argv, Shell: a.Shell, Dir: a.Dir, TailFile: a.TailFile, After: a.After,
		WakeOn: a.WakeOn, Replace: a.Replace, On: a.On, Env: a.SendEnv,
		Delivery: task.Delivery{Notify: a.Notify, Report: a.Report, Wake: a.Wake, Resume: a.Resume, Apply: a.Apply, Target: a.Target},
		Contract: task.Contract{
			Kind: a.Kind, Watch: a.Watch, Output: a.Output, Ignore: a.Ignore, NoWorkspace: a.NoWorkspace, Depends: a.Depends, Requires: a.Requires,
			Probes: a.Probes, OnlyIf: a.OnlyIf, Key: a.Key, Refresh: a.Refresh,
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
	var remarks []string
	if args.CI {
		if remarks, err = ci.Prepare(ctx, &spec, caller.Env, caller.Install.Starter(), ""); err != nil {
			return "", err
		}
	} else if args.Argv == nil {
		return "", errors.New("there is no command to run: give argv, or ci. The arguments of run are:\n" + describeRun())
	}
	// One job's variables must not become the worker's.
	if err := c.worker.EnsureWorker(ctx); err != nil {
		return "", err
	}
	// A client may hold its caller until a handle's result is in, and a job with wake_on may never end.
	// A handle is for one run, and would bring a stale pass that refresh keeps back.
	slot, polled := ctx.Value(handleSlotKey{}).(*handleSlot)
	if polled = polled && !args.NoWake && args.WakeOn == "" && !args.Refresh; polled {
		// Polling reaches a session that has no other route. One that has is woken by default.
		spec.Delivery.Wake = false
	}
	d, err := caller.Dispatch(ctx, client.Ask{Spec: spec, Agent: c.agent, NoWake: args.NoWake, Polled: polled, Input: []byte(args.Stdin)})
	if err != nil {
		return "", err
	}
	d.Remarks = append(remarks, d.Remarks...)
	opening := fmt.Sprintf("Started task %s in %s.", d.ID, d.Dir)
	if d.Existing {
		opening = fmt.Sprintf("Task %s was started before, and is not started again.", d.ID)
	}
	if polled && !d.Existing {
		slot.handle = handleOf(d.Task)
		slot.handle.Message = strings.Join(slices.Concat([]string{opening}, d.Remarks, []string{"Polling brings the result. If that stops:"}, d.Told), "\n")
		return "", nil
	}
	advice := "You will not be woken, so do not promise to report back. The wait and show tools give the result."
	if d.Delivery.Wake {
		advice = "Tell the user what you started and end your turn. Do not poll."
	}
	return strings.Join(slices.Concat([]string{opening}, d.Told, d.Remarks, []string{advice}), "\n"), nil
}
