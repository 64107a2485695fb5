package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

func (a *app) logs() *cobra.Command {
	var follow bool
	var lines int
	command := &cobra.Command{
		Use:   "logs [-f] [-n N] ID",
		Short: "Print a job's whole output",
		Long: `Print a job's output byte for byte, but with secrets masked. The unmasked file
is the one that "log" names in show --json.

For a job that has ended, the outcome and verdict follow on stderr, and the result
counts as read, as with show.

With --json it prints {"id", "log", "text"}; with -f too, one such object for
each line.`,
		Example: "  starter logs k3f9 | grep FAIL\n  starter logs -f -n 20 last",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			ending, err := a.worker.ReadLog(ctx, a.about(args[0]), follow, func(id task.ID) error {
				request := api.LogsRequest{TaskRequest: api.TaskRequest{ID: string(id)}, Follow: follow}
				if cmd.Flags().Changed("lines") {
					place, err := api.LastLines.Call(ctx, a.worker, api.LastLinesRequest{TaskRequest: request.TaskRequest, Lines: lines})
					if err != nil {
						return err
					}
					request.From = place.From
				}
				if a.json {
					return a.printLogAsJSON(ctx, request)
				}
				return a.worker.CopyLog(ctx, a.stdout, request)
			})
			for _, line := range ending {
				a.remark("%s", line)
			}
			return err
		},
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the job ends")
	command.Flags().IntVarP(&lines, "lines", "n", 0, "start with the last `N` lines (default: all)")
	return a.onTasks(command, cobra.ExactArgs(1), task.Filter{})
}

// logPiece is a log, or a piece of one, as JSON.
type logPiece struct {
	ID   task.ID `json:"id"`
	Log  string  `json:"log"`
	Text string  `json:"text"`
}

func (a *app) printLogAsJSON(ctx context.Context, request api.LogsRequest) error {
	t, err := api.Get.Call(ctx, a.worker, api.GetRequest{TaskRequest: request.TaskRequest, Peek: true})
	if err != nil {
		return err
	}
	encoder := jsonTo(a.stdout)
	if !request.Follow {
		var text strings.Builder
		if err := a.worker.CopyLog(ctx, &text, request); err != nil {
			return err
		}
		return encoder.Encode(logPiece{ID: t.ID, Log: t.Log, Text: text.String()})
	}
	log, pipe := io.Pipe()
	go func() { _ = pipe.CloseWithError(a.worker.CopyLog(ctx, pipe, request)) }()
	defer log.Close()
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			if err := encoder.Encode(logPiece{ID: t.ID, Log: t.Log, Text: line}); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
