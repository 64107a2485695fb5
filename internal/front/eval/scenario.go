// Package eval scores a contract against scenarios: it dispatches a task,
// changes the state, and compares the verdict with the one expected.
package eval

import (
	"fmt"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// Limits on a scenario file.
const (
	maxFileBytes = 8 << 20
	maxScenarios = 10_000
	// maxItems is the limit on any other list or map.
	maxItems = 200
)

// mainTask names the task that a scenario's own `run` dispatches.
const mainTask = "main"

// Suite is one YAML document of scenarios.
type Suite struct {
	// dir is the absolute path of the file's directory.
	dir       string
	scenarios []Scenario
	kinds     kinds
	kindsAt   Place
}

// Place is a line of a scenario file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Scenario is a set-up, a dispatch and a change of state, as one list of steps.
type Scenario struct {
	Place
	Name string
	// Type is the type of change, by which the figures are grouped.
	Type  string
	steps []step
	// checks run once every task has finished.
	checks []step
}

// step has exactly one of shell, session, dispatch, finish and read.
type step struct {
	Place
	shell    string
	session  *api.SessionRequest
	dispatch *dispatch
	// finish names tasks whose jobs end at the same instant.
	finish []string
	// read is what the scenario's own task should be when it is read again.
	read *Expectation
}

type dispatch struct {
	name string
	// job is the shell line that the task runs before it waits to be finished.
	job  string
	spec task.Spec
	// expect is nil for a task that is only a part of the change.
	expect *Expectation
}

// Expectation is what should become of a task.
type Expectation struct {
	// Verdicts lists the right verdicts. A race has more than one.
	Verdicts []envelope.Class `json:"verdicts"`
	// Reasons must each be a part of one of the verdict's reasons.
	Reasons []string        `json:"reasons,omitempty"`
	Apply   task.ApplyState `json:"apply,omitempty"`
}
