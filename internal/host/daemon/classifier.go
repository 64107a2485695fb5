package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/store"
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
func (d *Daemon) classify(ctx context.Context, t task.Task, changes []rouse.ValueChange) (envelope.Verdict, error) {
	setting := d.setting(t.ID)
	command := setting.config.Classifier(t.Contract.Kind)
	if command == nil {
		return envelope.Verdict{Class: envelope.Advisory}, nil
	}
	dir := d.Home.Task(t.ID)
	input := classifierInput{Task: t.Public()}
	for _, change := range changes {
		input.Changes = append(input.Changes, shownChange{Kind: change.Kind, Name: change.Name, Reason: change.Reason, Before: change.Was, After: change.Now})
	}
	stdin, err := json.Marshal(input)
	if err != nil {
		return envelope.Verdict{}, err
	}
	out, err := program.Command{Argv: command, Dir: setting.dir, Env: dir.TaskEnv(setting.helperEnv()), Stdin: append(stdin, '\n')}.Run(ctx)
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

// valueFiles keeps a task's values in its directory, each in a file that its digest names.
type valueFiles struct{ home home.Home }

// PutValue implements store.Values.
func (v valueFiles) PutValue(_ context.Context, t task.Task, state store.FacetState, value string) error {
	dir := v.home.Task(t.ID).Path(home.ValuesDir)
	if err := os.MkdirAll(dir, home.DirMode); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, string(state.Digest)), []byte(value), home.FileMode, renameio.WithTempDir(dir))
}

// Value implements store.Values.
func (v valueFiles) Value(_ context.Context, t task.Task, state store.FacetState) (*string, error) {
	value, err := os.ReadFile(v.home.Task(t.ID).Path(home.ValuesDir, string(state.Digest)))
	if err != nil {
		return nil, nil
	}
	return new(string(value)), nil
}
