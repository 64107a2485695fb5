package eval

import (
	"cmp"
	"context"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

// World is where one scenario is played: a real worker, or a stand-in. Tasks go by their names in the scenario.
type World interface {
	Shell(ctx context.Context, lines string) error
	ChangeSession(ctx context.Context, change api.SessionRequest) error
	// Dispatch takes the baseline, and runs the job's shell line.
	Dispatch(ctx context.Context, name string, spec task.Spec, job string) error
	// Finish ends the jobs together, and returns each task once it has been judged, and applied or held.
	Finish(ctx context.Context, names []string) ([]task.Task, error)
	// Read returns a finished task with its verdict as of now.
	Read(ctx context.Context, name string) (task.Task, error)
	// Explain gives the words in which a step's failure is reported.
	Explain(err error) string
}

// Scenarios lists the suite's scenarios.
func (s Suite) Scenarios() []Scenario { return s.scenarios }

// Dir is the absolute path of the directory of the suite's file.
func (s Suite) Dir() string { return s.dir }

// Config returns a config that has the suite's kinds, and says where they stand.
func (s Suite) Config() (origin Place, config []byte, err error) {
	config, err = configWith(s.kinds)
	return s.kindsAt, config, err
}

const maxDetailBytes = 1000

// play is one scenario under way.
type play struct {
	Scenario
	world World
	// dispatches has the step that began each task.
	dispatches map[string]step
	results    []Result
}

// PlayIn plays the scenario in a world.
func (s Scenario) PlayIn(ctx context.Context, world World) []Result {
	p := &play{Scenario: s, world: world, dispatches: map[string]step{}}
	for _, next := range s.steps {
		if err := p.take(ctx, next); err != nil {
			return append(p.results, p.failure(ctx, next.Place, Broken, err))
		}
	}
	for _, check := range s.checks {
		if err := p.take(ctx, check); err != nil {
			p.results = append(p.results, p.failure(ctx, check.Place, FailedCheck, err))
		}
	}
	return p.results
}

func (p *play) take(ctx context.Context, s step) error {
	switch {
	case s.dispatch != nil:
		p.dispatches[s.dispatch.name] = s
		return p.world.Dispatch(ctx, s.dispatch.name, s.dispatch.spec, s.dispatch.job)
	case s.finish != nil:
		tasks, err := p.world.Finish(ctx, s.finish)
		if err != nil {
			return err
		}
		for i, name := range s.finish {
			if began := p.dispatches[name]; began.dispatch.expect != nil {
				p.score(began.Place, name, began.dispatch.expect, tasks[i])
			}
		}
		return nil
	case s.read != nil:
		t, err := p.world.Read(ctx, mainTask)
		if err == nil {
			p.score(s.Place, mainTask, s.read, t)
		}
		return err
	case s.session != nil:
		return p.world.ChangeSession(ctx, *s.session)
	}
	return p.world.Shell(ctx, s.shell)
}

func (p *play) failure(ctx context.Context, at Place, miss Miss, err error) Result {
	detail := p.world.Explain(cmp.Or(context.Cause(ctx), err))
	return Result{Place: at, Scenario: p.Name, Type: p.Type, Miss: miss, Detail: terminal.Line(detail, maxDetailBytes)}
}

func (p *play) score(at Place, name string, expect *Expectation, t task.Task) {
	result := Result{Place: at, Scenario: p.Name, Type: p.Type, Task: name, Expected: expect, Verdict: t.Verdict}
	if t.Apply != nil {
		result.Apply = t.Apply.State
	}
	result.Miss, result.Detail = expect.judge(t)
	p.results = append(p.results, result)
}
