package eval

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

const (
	// closeTimeout is longer than a cancel's wait between SIGTERM and SIGKILL.
	closeTimeout   = 20 * time.Second
	maxDetailBytes = 1000
)

// play is one scenario under way, in a directory and sessions of its own.
type play struct {
	Scenario
	worker    client.Client
	name, dir string
	// leash ends what the scenario's shell lines have left running.
	leash   *latch
	jobs    map[string]*job
	results []Result
}

func (p *play) workDir() string { return filepath.Join(p.dir, "work") }

func (p *play) session(name task.SessionID) task.SessionID {
	if name == "" {
		return ""
	}
	return name + "-" + task.SessionID(p.name)
}

func (p *play) run(ctx context.Context) []Result {
	err := os.MkdirAll(p.workDir(), home.DirMode)
	if err == nil {
		p.leash, err = newLatch(filepath.Join(p.dir, "leash"))
	}
	if err != nil {
		return append(p.results, p.failure(ctx, p.Place, Broken, err))
	}
	for _, s := range p.steps {
		if err := p.take(ctx, s); err != nil {
			return append(p.results, p.failure(ctx, s.Place, Broken, err))
		}
	}
	for _, check := range p.checks {
		if err := p.take(ctx, check); err != nil {
			p.results = append(p.results, p.failure(ctx, check.Place, FailedCheck, err))
		}
	}
	return p.results
}

func (p *play) failure(ctx context.Context, at Place, miss Miss, err error) Result {
	detail := secret.NewMasker(secret.InEnv(p.worker.Env)).Clean(cmp.Or(context.Cause(ctx), err).Error())
	detail = strings.ReplaceAll(detail, p.worker.Env.Get("ROUSE_CONFIG"), "your config, in this file")
	return Result{Place: at, Scenario: p.Name, Type: p.Type, Miss: miss, Detail: terminal.Line(detail, maxDetailBytes)}
}

func (p *play) take(ctx context.Context, s step) error {
	switch {
	case s.dispatch != nil:
		return p.start(ctx, s)
	case s.finish != nil:
		return p.finish(ctx, s.finish)
	case s.read != nil:
		t, err := api.Get.Call(ctx, p.worker, api.GetRequest{TaskRequest: api.TaskRequest{ID: string(p.jobs[mainTask].id)}})
		if err == nil {
			p.score(s.Place, mainTask, s.read, t)
		}
		return err
	case s.session != nil:
		c := s.session
		_, err := api.Session.Call(ctx, p.worker, api.SessionRequest{Session: p.session(c.session), Set: c.set, Unset: c.unset, Clear: c.clear, Prompt: c.prompt})
		return err
	}
	env := p.worker.Env.With("ROUSE_SESSION", string(p.session(ownSession)))
	_, err := program.Command{Argv: env.Shell(p.leash.tie(s.shell), "-e"), Dir: p.workDir(), Env: env}.Run(ctx)
	return err
}

// start dispatches a task, and returns once its job has done its work and waits.
func (p *play) start(ctx context.Context, s step) error {
	spec, worker := s.dispatch.spec, p.worker
	spec.ID = task.ID(fmt.Sprintf("s%s-t%d", p.name, len(p.jobs)+1))
	j, err := newJob(s, spec.ID, p.dir)
	if err != nil {
		return err
	}
	p.jobs[s.dispatch.name] = j
	spec.Session, spec.Dir = p.session(spec.Session), filepath.Join(p.workDir(), spec.Dir)
	spec.Title, spec.Argv = cmp.Or(spec.Title, s.dispatch.job), j.argv(worker.Env.Pipefail(s.dispatch.job))
	if spec.Delivery.Apply != "" && !spec.Delivery.AppliesOverHTTP() {
		spec.Delivery.Apply = p.leash.tie(spec.Delivery.Apply)
	}
	worker.Env = worker.Env.With("ROUSE_SESSION", string(spec.Session))
	if _, err := worker.Dispatch(ctx, client.Ask{Spec: spec, NoWake: true}); err != nil {
		return err
	}
	return until(ctx, func() bool { return j.waiting() || worker.Home.Task(j.id).Has(home.ExitFile) })
}

func (p *play) finish(ctx context.Context, names []string) error {
	var requests []api.TaskRequest
	for _, name := range names {
		p.jobs[name].latch.open()
		requests = append(requests, api.TaskRequest{ID: string(p.jobs[name].id)})
	}
	tasks, err := p.worker.Wait(ctx, requests)
	if err != nil {
		return err
	}
	for i, t := range tasks {
		if s := p.jobs[names[i]].step; s.dispatch.expect != nil {
			p.score(s.Place, names[i], s.dispatch.expect, t)
		}
	}
	return nil
}

func (p *play) score(at Place, name string, expect *Expectation, t task.Task) {
	result := Result{Place: at, Scenario: p.Name, Type: p.Type, Task: name, Expected: expect, Verdict: t.Verdict}
	if t.Apply != nil {
		result.Apply = t.Apply.State
	}
	result.Miss, result.Detail = expect.judge(t)
	p.results = append(p.results, result)
}

// close leaves nothing of the scenario running.
func (p *play) close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if p.leash != nil {
		p.leash.open()
	}
	open, _ := api.List.Call(ctx, p.worker, task.Filter{Open: true})
	for _, t := range open {
		if !t.Settled() {
			_, _ = api.Cancel.Call(ctx, p.worker, api.TaskRequest{ID: string(t.ID)})
		}
	}
	for _, j := range p.jobs {
		j.latch.open()
		// A supervisor that found the worker gone would start another.
		_ = until(ctx, j.supervisorGone)
	}
	_ = removeAll(p.dir)
}
