package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
)

// about names a task, as read by the caller's session.
func (a *app) about(id string) api.TaskRequest {
	return api.TaskRequest{ID: id, Reader: a.worker.Session(task.SessionID(a.session), a.agent())}
}

// wholeID gives the whole ID, for a call that does not say whose "last" is meant.
func (a *app) wholeID(ctx context.Context, id string) (string, error) {
	t, err := api.Record.Call(ctx, a.worker, a.about(id))
	return string(t.ID), err
}

// onTasks sets a command up to take the IDs of tasks.
func (a *app) onTasks(command *cobra.Command, count cobra.PositionalArgs, completes task.Filter) *cobra.Command {
	command.Args = needs(count, "give the ID of a task, the start of one, or last; `starter list` shows them")
	command.Flags().StringVar(&a.session, "session", "", "the calling `session` (default: ROUSE_SESSION, else the calling agent's)")
	command.ValidArgsFunction = func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		const mostCompleted = 50
		var ids []cobra.Completion
		if worker, err := client.New(a.env); err == nil {
			completes.Limit = mostCompleted
			tasks, _ := api.List.Call(cmd.Context(), worker.IfRunning(), completes)
			for _, t := range tasks {
				ids = append(ids, cobra.CompletionWithDesc(string(t.ID), t.Headline()))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
	return command
}
