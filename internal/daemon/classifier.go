package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

// classifier runs the command that a kind names.
type classifier struct{ d *Daemon }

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

// Classify implements rouse.Classifier.
func (c classifier) Classify(ctx context.Context, t task.Task, changes envelope.Delta) (envelope.Verdict, error) {
	setting := c.d.setting(t.ID)
	command := setting.config.Classifier(t.Contract.Kind)
	if command == nil {
		return envelope.Verdict{Class: envelope.Advisory}, nil
	}
	dir := c.d.Home.Task(t.ID)
	input := classifierInput{Task: t}
	for _, change := range changes {
		shown := shownChange{Kind: change.Kind, Name: change.Name, Reason: change.Reason}
		if change.Kind == envelope.Key || change.Kind == envelope.Probe {
			shown.Before, shown.After = keptValue(dir, change.Before), keptValue(dir, change.After)
		}
		input.Changes = append(input.Changes, shown)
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

// keepingValues stores each value that a kind's classifier may ask to see. The
// workflow holds digests only.
func (d *Daemon) keepingValues(source rouse.Source) rouse.Source {
	return rouse.SourceFunc(func(ctx context.Context, q rouse.Query) (envelope.Reading, error) {
		reading, err := source.Read(ctx, q)
		if err != nil || q.Task.Contract.Kind == "" || reading.Digest == envelope.Unset || reading.Digest == q.Facet.Baseline.Digest {
			return reading, err
		}
		values := d.Home.Task(q.Task.ID).Path(home.ValuesDir)
		if err := os.MkdirAll(values, home.DirMode); err != nil {
			return reading, err
		}
		return reading, renameio.WriteFile(values+"/"+string(reading.Digest), []byte(reading.Value), home.FileMode, renameio.WithTempDir(values))
	})
}

func keptValue(dir home.TaskDir, digest envelope.Digest) *string {
	value, err := os.ReadFile(dir.Path(home.ValuesDir, string(digest)))
	if err != nil {
		return nil
	}
	return new(string(value))
}
