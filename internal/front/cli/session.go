package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

func (a *app) sessionCommand() *cobra.Command {
	change := func(use, short string, count cobra.PositionalArgs, fill func(*api.SessionRequest, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: count, RunE: func(cmd *cobra.Command, args []string) error {
			request := api.SessionRequest{Session: task.SessionID(args[0])}
			if err := fill(&request, args[1:]); err != nil {
				return task.Refuse(err)
			}
			return emitReply(cmd.Context(), a, api.Session, request, func(state api.SessionReply) {
				if cmd.Name() == "show" {
					a.printSession(state)
				}
			})
		}}
	}
	return parent(&cobra.Command{
		Use:   "session",
		Short: "Tell the gate what a session's state is",
		Long: `Keep the keys that --depends and --requires read. A value that is a JSON object
or array is compared by its content, not by its key order or spacing.`,
		Example: `  starter session set s1 doc=report.md version=7
  starter session set s1 text=- < report.md
  starter run --session s1 --depends doc -- ./summarise`,
	},
		change("set SESSION KEY=VALUE...", "Set keys, all at once; the value - is read from stdin", cobra.MinimumNArgs(2), a.fillKeys),
		change("unset SESSION KEY...", "Remove keys", cobra.MinimumNArgs(2), func(r *api.SessionRequest, keys []string) error {
			r.Unset = keys
			return nil
		}),
		change("show SESSION", "Print the keys", cobra.ExactArgs(1), func(*api.SessionRequest, []string) error { return nil }),
		change("clear SESSION", "Begin a new conversation; the keys stay", cobra.ExactArgs(1), func(r *api.SessionRequest, _ []string) error {
			r.Clear = true
			return nil
		}),
		change("prompt SESSION", "Note that the human has prompted, which holds back an --apply", cobra.ExactArgs(1), func(r *api.SessionRequest, _ []string) error {
			r.Prompt = true
			return nil
		}),
	)
}

func (a *app) fillKeys(request *api.SessionRequest, pairs []string) error {
	request.Set = map[string]string{}
	fromStdin := ""
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("%.60q has no value: write KEY=VALUE", pair)
		}
		if value == "-" {
			if fromStdin != "" {
				return fmt.Errorf("%.60q and %.60q both read stdin: set them one at a time", fromStdin, key)
			}
			fromStdin = key
			read, err := io.ReadAll(io.LimitReader(a.stdin, task.MaxValueBytes+1))
			if err != nil {
				return err
			}
			value = string(read)
		}
		// JSON would turn two different invalid bytes into the same character.
		if len(value) <= task.MaxValueBytes && !utf8.ValidString(key+value) {
			return fmt.Errorf("the value of %.60q is not UTF-8 text: store a hash of it", key)
		}
		request.Set[key] = value
	}
	return nil
}

func (a *app) printSession(state api.SessionReply) {
	if len(state.Keys) == 0 {
		a.remark("Session %s has no keys.", state.Session)
	}
	for _, key := range slices.Sorted(maps.Keys(state.Keys)) {
		fmt.Fprintf(a.stdout, "%s=%s\n", key, state.Keys[key])
	}
}
