// Package cli is starter's command line.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/client"
	"github.com/rouse/rouse/internal/install"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

// app is what the commands share.
type app struct {
	env            program.Env
	stdin          io.Reader
	stdout, stderr io.Writer
	worker         client.Client
	// agent is the agent that is calling, if one is.
	agent func() agents.Caller

	json    bool
	session string
	// began is set once the arguments have passed; an error before that is one of usage.
	began bool
}

// Main runs one command and returns its exit code.
func Main(args []string, env program.Env, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{env: env, stdin: stdin, stdout: stdout, stderr: stderr}
	a.agent = sync.OnceValue(func() agents.Caller {
		caller, _ := agents.Detect(env)
		return caller
	})
	root := a.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(context.Background())
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if !a.began {
		err = task.Refuse(fmt.Errorf("%w\nSee `%s --help`", err, command.CommandPath()))
	}
	if a.json {
		_ = json.NewEncoder(stderr).Encode(api.ErrorOf(err))
	} else {
		fmt.Fprintln(stderr, "starter:", err)
	}
	return int(codeOf(err))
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

` + exitCodeHelp,
		Example: `  starter run --why "do the tests pass?" -- go test ./...
  starter inbox
  starter show k3f9`,
		Version:       install.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := cmd.ValidateFlagGroups(); err != nil {
				return err
			}
			a.began = true
			a.worker, err = client.New(a.env)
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
	group("Jobs", a.run(), a.wait(), a.show(), a.list(), a.logs(), a.cancel(), a.rerun(), a.redeliver(), a.adopt())
	group("Results", a.inbox(), a.accept(), a.dismiss(), a.ui())
	group("The gate", a.sessionCommand(), a.eval(), a.stats())
	group("Agents and the worker", a.setup(), a.doctor(), a.mcp(), a.hook(), a.daemon())
	return root
}

// parent is a command that only holds others. Cobra would answer a mistyped one with help and exit 0.
func parent(command *cobra.Command, children ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	command.AddCommand(children...)
	return command
}

// emit prints a result as JSON, or else through text.
func emit[T any](a *app, result T, text func(T)) error {
	if !a.json {
		text(result)
		return nil
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

func (a *app) remark(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }

// about names a task, as read by the caller's session.
func (a *app) about(id string) api.TaskRequest {
	return api.TaskRequest{ID: id, Reader: a.worker.Session(task.SessionID(a.session), a.agent())}
}

// onTasks sets a command up to take the IDs of tasks.
func (a *app) onTasks(command *cobra.Command, count cobra.PositionalArgs, offer task.Filter) *cobra.Command {
	command.Args = func(cmd *cobra.Command, args []string) error {
		if err := count(cmd, args); err != nil && len(args) == 0 {
			return errors.New("give the ID of a task, or the start of one; `starter list` shows them")
		}
		return count(cmd, args)
	}
	command.Flags().StringVar(&a.session, "session", "", "the calling `session` (default: ROUSE_SESSION, else the calling agent's)")
	command.ValidArgsFunction = func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		const offered = 50
		var ids []cobra.Completion
		if worker, err := client.New(a.env); err == nil {
			offer.Limit = offered
			tasks, _ := api.List.Call(cmd.Context(), worker.IfRunning(), offer)
			for _, t := range tasks {
				ids = append(ids, cobra.CompletionWithDesc(string(t.ID), t.Headline()))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
	return command
}
