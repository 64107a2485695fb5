package cli

import (
	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/hook"
)

func (a *app) hook() *cobra.Command {
	var call hook.Call
	command := &cobra.Command{
		Use:   "hook",
		Short: "Follow an agent's session (the agent calls this)",
		Long: `Read one hook event as JSON on stdin. It notes prompts, cleared conversations
and closed sessions, acknowledges wakes, and brings results with a prompt or a
tool's result. It lets Claude Code and Copilot CLI read their own tasks unasked.
It always exits 0, so it never fails the agent.`,
		Example: `  echo '{"hook_event_name":"UserPromptSubmit","session_id":"s1","prompt":"hi"}' | starter hook`,
		// To an agent, a hook that fails may mean "block this prompt".
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		PersistentPreRun:   func(*cobra.Command, []string) {},
		Run: func(cmd *cobra.Command, _ []string) {
			worker, err := client.New(a.env)
			if err == nil {
				err = call.Handle(cmd.Context(), worker, a.stdin, a.stdout)
			}
			if err != nil {
				a.remark("starter hook: %v", err)
			}
		},
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		a.remark("starter hook: %v", err)
		return nil
	})
	command.Flags().StringVar((*string)(&call.Agent), "agent", "", "the calling agent's `name` (default: read from the environment)")
	command.Flags().BoolVar(&call.Wait, "wait", false, "stay in the background to deliver a wake, as Claude Code's own hook")
	_ = command.RegisterFlagCompletionFunc("agent", func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return agentNames(), cobra.ShellCompDirectiveNoFileComp
	})
	return command
}
