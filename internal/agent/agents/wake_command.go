package agents

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// Wake is what a home-made agent is sent.
type Wake struct {
	// ID is the same on every retry, so a receiver can drop repeats.
	ID      string         `json:"id"`
	Session task.SessionID `json:"session"`
	Text    string         `json:"text"`
	Tasks   []task.Task    `json:"tasks"`
}

// SendByCommand runs the user's wake.command with the wake on stdin. Exit 0 is
// sent; a line that says "acknowledged" is acknowledged, however it then ends.
// Put a lock in command.Inherit to keep a second agent from starting beside it.
func SendByCommand(ctx context.Context, command program.Command, wake Wake) (task.WakeState, error) {
	wake.Tasks = append([]task.Task{}, wake.Tasks...)
	data, err := json.Marshal(wake)
	if err != nil {
		return "", task.Permanent(err)
	}
	data = append(data, '\n')
	// So that what the agent reads or starts counts as this session's.
	command.Env, command.Stdin = Scrub(command.Env).With("ROUSE_SESSION", string(wake.Session)), data
	out, err := run(ctx, command)
	acknowledges := func(line string) bool { return strings.TrimSpace(line) == string(task.WakeAcknowledged) }
	switch {
	case slices.ContainsFunc(strings.Split(string(out.Stdout), "\n"), acknowledges):
		return task.WakeAcknowledged, nil
	case err != nil:
		return "", err
	}
	return task.WakeSent, nil
}
