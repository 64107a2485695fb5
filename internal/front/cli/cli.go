// Package cli is starter's command line.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// app is what the commands share.
type app struct {
	// args is the whole command line.
	args           []string
	env            program.Env
	stdin          io.Reader
	stdout, stderr io.Writer
	worker         client.Client
	// agent is the agent that is calling, if one is.
	agent func() agents.Caller
	// name is how the user's shell calls this program.
	name func() string

	json    bool
	session string
	// began is set once the arguments have passed; an error before that is one of usage.
	began bool
	// stopWatching ends the watch for a worker that does not answer.
	stopWatching func()
}

// Main runs one command and returns its exit code.
func Main(args []string, env program.Env, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{args: args, env: env, stdin: stdin, stdout: stdout, stderr: stderr, stopWatching: func() {}}
	a.agent = sync.OnceValue(func() agents.Caller { return agents.Detect(env) })
	a.name = sync.OnceValue(func() string {
		binaries, _ := install.Find()
		return binaries.Typed(env)
	})
	root := a.root()
	help := root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, args []string) {
		var text strings.Builder
		command.SetOut(&text)
		help(command, args)
		fmt.Fprint(stdout, a.named(text.String()))
	})
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(context.Background())
	a.stopWatching()
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if !a.began {
		err = task.Refuse(usageError(command, err))
	}
	if a.json {
		_ = jsonTo(stderr).Encode(api.ErrorOf(err))
	} else {
		fmt.Fprintln(stderr, "starter:", a.named(err.Error()))
	}
	return int(codeOf(err))
}

func usageError(command *cobra.Command, err error) error {
	if !command.HasSubCommands() {
		err = fmt.Errorf("%w\nUsage: %s", err, command.UseLine())
	}
	return fmt.Errorf("%w\nSee `%s --help`", err, command.CommandPath())
}

// Commands returns the command tree, for the generated reference.
func Commands() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "starter",
		Short: "Run a job in the background, and be told what it found",
		Long: `Rouse runs a job in the background and always tells you what it printed. It
says whether the result still fits the state that you asked in, and wakes the
agent that asked.

An ID may be cut short to its first letters. The ID "last" is your newest task: an
agent's or a session's own, and otherwise the newest that no session asked for.
A duration is written like 90s, 5m, 1h30m or 7d.

` + exitCodeHelp,
		Example: `  starter run --why "do the tests pass?" -- go test ./...
  starter inbox
  starter show k3f9`,
		Version:       install.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := cmp.Or(cmd.ValidateFlagGroups(), checkRepeats(cmd, a.args)); err != nil {
				return err
			}
			a.began = true
			if a.worker, err = client.New(a.env); err == nil {
				err = a.useService(cmd)
			}
			if err == nil && a.worker.Service == nil {
				a.stopWatching = a.watchForSilence(cmd)
			}
			return err
		},
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Jobs", a.run(), a.ci(), a.wait(), a.show(), a.list(), a.logs(), a.cancel(), a.rerun(), a.redeliver(), a.adopt())
	group("Results", a.inbox(), a.checks(), a.accept(), a.dismiss(), a.ui())
	group("The gate", a.sessionCommand(), a.eval(), a.stats())
	group("Agents and the worker", a.setup(), a.doctor(), a.mcp(), a.hook(), a.daemon(), a.dev())
	root.AddCommand(&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
		return emit(a, root.Version, func(version string) { fmt.Fprintln(a.stdout, "starter version", version) })
	}})
	return root
}

// parent is a command that only holds others. Cobra would answer a mistyped one with help and exit 0.
func parent(command *cobra.Command, children ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	command.AddCommand(children...)
	return command
}

// needs is count, with words of our own for a command that was given no argument.
func needs(count cobra.PositionalArgs, hint string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		err := count(cmd, args)
		if err != nil && len(args) == 0 {
			return errors.New(hint)
		}
		return err
	}
}

// interruptible is for a command that must clear up after Ctrl-C, or a closed terminal.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	// Asking for it would undo nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(ctx, signals...)
}
