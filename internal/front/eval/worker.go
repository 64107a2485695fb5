package eval

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
)

// closeTimeout is longer than a cancel's wait between SIGTERM and SIGKILL.
const closeTimeout = 20 * time.Second

// workerWorld is a World on a real worker, with a directory and sessions of its own.
type workerWorld struct {
	worker    client.Client
	name, dir string
	// leash kills what the scenario's shell lines have left running.
	leash *latch
	jobs  map[string]*job
}

func (w *workerWorld) workDir() string { return filepath.Join(w.dir, "work") }

func (w *workerWorld) session(name task.SessionID) task.SessionID {
	if name == "" {
		return ""
	}
	return name + "-" + task.SessionID(w.name)
}

func (w *workerWorld) Explain(err error) string {
	detail := secret.NewMasker(secret.InEnv(w.worker.Env)).Clean(err.Error())
	return strings.ReplaceAll(detail, w.worker.Env.Get("ROUSE_CONFIG"), "your config, in this file")
}

func (w *workerWorld) Read(ctx context.Context, name string) (task.Task, error) {
	return api.Get.Call(ctx, w.worker, api.GetRequest{TaskRequest: api.TaskRequest{ID: string(w.jobs[name].id)}})
}

func (w *workerWorld) ChangeSession(ctx context.Context, change api.SessionRequest) error {
	change.Session = w.session(change.Session)
	_, err := api.Session.Call(ctx, w.worker, change)
	return err
}

func (w *workerWorld) Shell(ctx context.Context, lines string) error {
	env := w.worker.Env.With("ROUSE_SESSION", string(w.session(ownSession)))
	_, err := program.Command{Argv: env.Shell(w.leash.tie(lines), "-e"), Dir: w.workDir(), Env: env}.Run(ctx)
	return err
}

// Dispatch returns once the job has done its work and waits.
func (w *workerWorld) Dispatch(ctx context.Context, name string, spec task.Spec, line string) error {
	worker := w.worker
	spec.ID = task.ID(fmt.Sprintf("s%s-t%d", w.name, len(w.jobs)+1))
	j, err := newJob(spec.ID, w.dir)
	if err != nil {
		return err
	}
	w.jobs[name] = j
	spec.Session, spec.Dir = w.session(spec.Session), filepath.Join(w.workDir(), spec.Dir)
	spec.Title, spec.Argv = cmp.Or(spec.Title, line), j.argv(worker.Env.Pipefail(line))
	if spec.Delivery.Apply != "" && !spec.Delivery.AppliesOverHTTP() {
		spec.Delivery.Apply = w.leash.tie(spec.Delivery.Apply)
	}
	worker.Env = worker.Env.With("ROUSE_SESSION", string(spec.Session))
	if _, err := worker.Dispatch(ctx, client.Ask{Spec: spec, NoWake: true}); err != nil {
		return err
	}
	return wait.Until(ctx, poll, func() bool { return j.waiting() || worker.Home.Task(j.id).Has(home.ExitFile) })
}

func (w *workerWorld) Finish(ctx context.Context, names []string) ([]task.Task, error) {
	var requests []api.TaskRequest
	for _, name := range names {
		w.jobs[name].latch.open()
		requests = append(requests, api.TaskRequest{ID: string(w.jobs[name].id)})
	}
	return w.worker.Wait(ctx, requests)
}

// close leaves nothing of the scenario running.
func (w *workerWorld) close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	w.leash.open()
	open, _ := api.List.Call(ctx, w.worker, task.Filter{Open: true})
	for _, t := range open {
		if !t.Settled() {
			_, _ = api.Cancel.Call(ctx, w.worker, api.TaskRequest{ID: string(t.ID)})
		}
	}
	for _, j := range w.jobs {
		j.latch.open()
		// A supervisor that found the worker gone would start another.
		_ = wait.Until(ctx, poll, j.supervisorGone)
	}
	_ = removeAll(w.dir)
}
