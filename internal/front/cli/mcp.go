package cli

import (
	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/front/mcp"
)

func (a *app) mcp() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP tools on stdin and stdout (the agent calls this)",
		Long: `Serve the tools run, show, wait, logs, cancel and inbox over the Model Context
Protocol. ` + "`starter setup`" + ` registers this server with your agents.

A job sent this way runs outside the agent's sandbox, so do not pre-approve run.`,
		Example: "  claude mcp add --scope user rouse -- starter mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return mcp.Serve(cmd.Context(), a.worker, a.stdin, a.stdout)
		},
	}
}
