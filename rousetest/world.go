package rousetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/internal/engine/apply"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// world implements eval.World. It calls the steps in the order of a task's workflow.
type world struct {
	Gate
	fileKinds config.Config
	// dir is where shell lines run, and results where jobs write.
	fileDir, dir, results string
	tasks                 map[string]task.Task
}

func (w *world) env() program.Env { return program.Env(os.Environ()).With("ROUSE_EVAL_DIR", w.fileDir) }

func (w *world) Shell(ctx context.Context, lines string) error {
	_, err := program.Command{Argv: w.env().Shell(lines, "-e"), Dir: w.dir, Env: w.env()}.Run(ctx)
	return err
}

func (w *world) ChangeSession(ctx context.Context, request api.SessionRequest) (err error) {
	if w.Set != nil {
		for _, key := range request.Unset {
			err = errors.Join(err, w.Set(request.Session, key, nil))
		}
		for _, key := range slices.Sorted(maps.Keys(request.Set)) {
			err = errors.Join(err, w.Set(request.Session, key, new(request.Set[key])))
		}
	}
	change := store.SessionChange{Set: request.Set, Unset: request.Unset}
	if request.Clear {
		change.Cleared = time.Now()
	}
	if request.Prompt {
		change.Prompted = time.Now()
	}
	return errors.Join(err, w.Host.Store.ChangeSession(ctx, request.Session, change))
}

func (w *world) Dispatch(ctx context.Context, name string, spec task.Spec, job string) error {
	spec.ID, spec.Title, spec.Dir = task.ID(fmt.Sprint("t", len(w.tasks)+1)), cmp.Or(spec.Title, job), filepath.Join(w.dir, spec.Dir)
	spec, err := w.withKind(spec)
	if err != nil {
		return err
	}
	t, err := admission.Prepare(ctx, engine.New(w.Host), spec)
	if err != nil {
		return err
	}
	if err := w.Host.Store.Add(ctx, t); err != nil {
		return err
	}
	resultFile := filepath.Join(w.results, string(t.ID))
	t.Outcome = &task.Outcome{Kind: task.Succeeded}
	if _, err := (program.Command{Argv: w.env().Pipefail(job), Dir: t.Dir, Env: w.env().With("ROUSE_RESULT", resultFile)}).Run(ctx); err != nil {
		t.Outcome.Kind = task.Failed
	}
	// A job need not leave a result.
	result, _ := os.ReadFile(resultFile)
	t.Result = string(result)
	w.tasks[name] = t
	return nil
}

func (w *world) withKind(spec task.Spec) (task.Spec, error) {
	name := strings.ToLower(spec.Contract.Kind)
	_, inFile := w.fileKinds.Kinds[name]
	if kind, known := w.Kinds[name]; known && !inFile {
		spec.Contract = spec.Contract.Over(kind)
		return spec, nil
	}
	return w.fileKinds.WithKind(spec)
}

func (*world) Explain(err error) string { return err.Error() }

func (w *world) Finish(ctx context.Context, names []string) (tasks []task.Task, _ error) {
	for _, name := range names {
		t, err := w.finish(ctx, name)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func (w *world) finish(ctx context.Context, name string) (task.Task, error) {
	t := w.tasks[name]
	t.State, t.Verdict = task.Done, rouse.Judge(ctx, w.Host, t).Task.Verdict
	if t.Delivery.Apply != "" {
		t.Apply = &task.Apply{State: task.ApplyPending}
		if t.Outcome.Kind != task.Succeeded {
			t.Apply.State = task.ApplySkipped
		} else if t.Verdict.Class == envelope.Applicable {
			if err := w.apply(ctx, &t); err != nil {
				return t, err
			}
		}
	}
	w.tasks[name] = fitToVerdict(t)
	return w.tasks[name], nil
}

func (w *world) apply(ctx context.Context, t *task.Task) error {
	if _, err := w.Host.Store.Put(ctx, *t, t.Revision); err != nil {
		return err
	}
	var proceeded bool
	answer := apply.Once(ctx, w.Host.Store, *t, func(ctx context.Context) rouse.Judgement {
		judgement := rouse.Judge(ctx, w.Host, *t)
		t.Verdict, proceeded = judgement.Task.Verdict, judgement.Task.Verdict.Class == envelope.Applicable
		judgement.Proceed = proceeded
		return judgement
	}, w.Host.Applier.Apply)
	switch {
	case errors.Is(answer, rouse.ErrConflict):
		t.Verdict = new(envelope.Classify(envelope.Delta{envelope.NewChange(envelope.Conflict, answer.Error())}))
	case errors.Is(answer, rouse.ErrCutShort):
		t.Apply = &task.Apply{State: task.ApplyUnknown, Detail: answer.Error()}
	case answer != nil:
		t.Apply = &task.Apply{State: task.ApplyFailed, Detail: answer.Error()}
	case proceeded:
		t.Apply = &task.Apply{State: task.ApplyApplied}
	}
	return nil
}

func (w *world) Read(ctx context.Context, name string) (task.Task, error) {
	return fitToVerdict(gate.Reread(ctx, engine.New(w.Host), w.tasks[name], time.Now())), nil
}

// fitToVerdict holds or drops an apply that has not run.
func fitToVerdict(t task.Task) task.Task {
	switch {
	case t.Apply == nil || t.Apply.State != task.ApplyPending:
	case t.Verdict.Class == envelope.Discard:
		t.Apply = &task.Apply{State: task.ApplySkipped, Detail: gate.WasOvertaken}
	case t.Verdict.Class == envelope.Advisory:
		t.Apply = &task.Apply{State: task.ApplyPending, HeldFor: t.Verdict.Reasons}
	}
	return t
}

type idleApplier struct{}

func (idleApplier) Apply(ctx context.Context, _ task.Task, gate rouse.Gate) error {
	gate(ctx)
	return nil
}
