package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// classifierInput is what the command gets on stdin.
type classifierInput struct {
	Task    task.Task     `json:"task"`
	Changes []shownChange `json:"changes"`
}

// shownChange is a change with whole values in place of digests. Only keys and probes have them.
type shownChange struct {
	Kind   envelope.Kind `json:"kind"`
	Name   string        `json:"name,omitempty"`
	Reason string        `json:"reason"`
	Before *string       `json:"before,omitempty"`
	After  *string       `json:"after,omitempty"`
}

// classify runs the command that a kind names.
func (of settingOf) classify(ctx context.Context, t task.Task, changes []rouse.ValueChange) (envelope.Verdict, error) {
	setting := of(t.ID)
	command := setting.config.Classifier(t.Contract.Kind)
	if command == nil {
		return envelope.Verdict{Class: envelope.Advisory}, nil
	}
	input := classifierInput{Task: t.Public()}
	for _, change := range changes {
		input.Changes = append(input.Changes, shownChange{Kind: change.Kind, Name: change.Name, Reason: change.Reason, Before: change.Was, After: change.Now})
	}
	stdin, err := json.Marshal(input)
	if err != nil {
		return envelope.Verdict{}, err
	}
	out, err := program.Command{Argv: command, Dir: setting.dir, Env: setting.files.TaskEnv(setting.helperEnv()), Stdin: append(stdin, '\n')}.Run(ctx)
	if err != nil {
		return envelope.Verdict{}, err
	}
	return parseRuling(string(out.Stdout))
}

// parseRuling reads a verdict as JSON, or as a class on one line with reasons on the next.
func parseRuling(answer string) (envelope.Verdict, error) {
	var ruling envelope.Verdict
	if answer = strings.TrimSpace(answer); strings.HasPrefix(answer, "{") {
		if err := json.Unmarshal([]byte(answer), &ruling); err != nil {
			return ruling, fmt.Errorf("its answer is not a verdict: %w", err)
		}
		return ruling, nil
	}
	class, reasons, _ := strings.Cut(answer, "\n")
	ruling.Class = envelope.Class(strings.ToLower(strings.TrimSpace(class)))
	for reason := range strings.Lines(reasons) {
		if reason = strings.TrimSpace(reason); reason != "" {
			ruling.Reasons = append(ruling.Reasons, reason)
		}
	}
	return ruling, nil
}
