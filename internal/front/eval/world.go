package eval

import (
	"context"

	"go.yaml.in/yaml/v3"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// World stands in for a worker, for one scenario. Tasks go by their names in the scenario.
type World interface {
	Shell(ctx context.Context, lines string) error
	ChangeSession(ctx context.Context, change api.SessionRequest) error
	// Dispatch takes the baseline, and runs the job's shell line.
	Dispatch(ctx context.Context, name string, spec task.Spec, job string) error
	// Finish returns the task once it has been judged, and applied or held.
	Finish(ctx context.Context, name string) (task.Task, error)
	// Read returns a finished task with its verdict as of now.
	Read(ctx context.Context, name string) (task.Task, error)
}

// Scenarios lists the suite's scenarios.
func (s Suite) Scenarios() []Scenario { return s.scenarios }

// Dir is the absolute path of the directory of the suite's file.
func (s Suite) Dir() string { return s.dir }

// Config returns a config that has the suite's kinds, and says where they stand.
func (s Suite) Config() (origin Place, config []byte, err error) {
	config, err = yaml.Marshal(map[string]kinds{"kinds": s.kinds})
	return s.kindsAt, config, err
}

// PlayIn plays the scenario in a world.
func (s Scenario) PlayIn(ctx context.Context, world World) []Result {
	p, dispatches := &play{Scenario: s}, map[string]step{}
	take := func(next step) error {
		switch {
		case next.dispatch != nil:
			dispatches[next.dispatch.name] = next
			return world.Dispatch(ctx, next.dispatch.name, next.dispatch.spec, next.dispatch.job)
		case next.read != nil:
			t, err := world.Read(ctx, mainTask)
			if err == nil {
				p.score(next.Place, mainTask, next.read, t)
			}
			return err
		case next.session != nil:
			c := next.session
			return world.ChangeSession(ctx, api.SessionRequest{Session: c.session, Set: c.set, Unset: c.unset, Clear: c.clear, Prompt: c.prompt})
		case next.finish == nil:
			return world.Shell(ctx, next.shell)
		}
		for _, name := range next.finish {
			t, err := world.Finish(ctx, name)
			if err != nil {
				return err
			}
			if began := dispatches[name]; began.dispatch.expect != nil {
				p.score(began.Place, name, began.dispatch.expect, t)
			}
		}
		return nil
	}
	failure := func(at Place, miss Miss, err error) Result {
		return Result{Place: at, Scenario: s.Name, Type: s.Type, Miss: miss, Detail: oneLine(err.Error())}
	}
	for _, next := range s.steps {
		if err := take(next); err != nil {
			return append(p.results, failure(next.Place, Broken, err))
		}
	}
	for _, check := range s.checks {
		if err := take(check); err != nil {
			p.results = append(p.results, failure(check.Place, FailedCheck, err))
		}
	}
	return p.results
}
