package hook

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
)

// checksPatience outlasts the half second for which the worker reads files at the end of a turn.
const checksPatience = 700 * time.Millisecond

// followChecks tells the worker of a check that ran in the foreground, and shows the
// person a stale pass at the end of a turn. It makes no call for a session with no checks.
func followChecks(ctx context.Context, worker client.Client, event agents.Event, stdout io.Writer) error {
	request := api.StaleRequest{Session: event.Session, TurnEnded: event.Kind == agents.TurnEnd && event.Subagent == ""}
	if !request.TurnEnded && event.Kind != agents.AfterTool {
		return nil
	}
	state, err := session.Store{Home: worker.Home}.Get(event.Session)
	if len(state.Checks) == 0 {
		return err
	}
	var input struct{ Command string }
	if json.Unmarshal(event.Tool.Input, &input) == nil && input.Command != "" {
		// The event's directory is where the command's own cd has led, so the session's is tried too.
		for _, dir := range slices.Compact([]string{event.Dir, state.Dir}) {
			request.Ran = append(request.Ran, state.ChecksAmong(session.Programs([]string{input.Command}, true, dir))...)
		}
	}
	if !request.TurnEnded && request.Ran == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, checksPatience)
	defer cancel()
	line, err := api.Stale.Call(ctx, worker.IfRunning(), request)
	switch stopped := errors.Is(err, client.ErrNotRunning); {
	case stopped && request.TurnEnded && state.Dispatched:
		// A check with refresh may be due to run again.
		return worker.StartInBackground()
	case stopped || ctx.Err() != nil:
		return nil
	case line.Text != "":
		return json.NewEncoder(stdout).Encode(map[string]string{"systemMessage": line.Text})
	}
	return err
}
