//go:build outside

package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
)

// ask is what a user knows of one of their tasks.
type ask struct {
	id       task.ID
	scenario string
	// want is where the task stands if no fault touches it. Unless that is applied, any apply is stale.
	want task.Standing
	// rival is a task on the same target. One of the two may be applied.
	rival task.ID
	// read is the latest record that the user has read.
	read task.Task
	// decided is set once the user has accepted or dismissed it.
	decided bool
}

func (a *ask) noteRead(t task.Task) {
	if t.Revision > a.read.Revision {
		a.read = t
	}
}

// user plays scenarios one after another. Each change is made while the job is held, so its right end is known.
type user struct {
	*soak
	owner   task.Owner
	session task.SessionID
	depends string
	random  *rand.Rand
	asks    []*ask
	edits   int
	values  map[string]string
}

// leaver starts the name of each owner who is forgotten in the end.
const leaver = "leaver-"

func (u *user) leaves() bool { return strings.HasPrefix(string(u.owner), leaver) }

func (s *soak) newUser(n int) *user {
	u := &user{soak: s, owner: task.Owner(fmt.Sprint("user", n)), depends: "version", values: map[string]string{}, random: rand.New(rand.NewPCG(1, uint64(n)))}
	if n%5 == 4 {
		u.owner = leaver + u.owner
	}
	// A session has its keys in the store, or in the product, or its jobs in the product's app too.
	u.session = task.SessionID([]string{"kept-", "app-", "own-", "app-"}[n%4]) + task.SessionID(u.owner)
	return u
}

func (u *user) playAll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ownerPatience)
	defer cancel()
	pairs := []func(context.Context) error{u.askAgain, u.raceForATarget}
	scenarios := append([]func(context.Context) error{
		u.scroll, u.scroll, u.switchDocument, u.editAndLeave, u.editAndAccept, u.editAndDismiss, u.editAfterSeeing, u.command, u.beTerminated,
	}, pairs...)
	err := u.set(ctx, "version", "doc", "scroll")
	for err == nil && len(u.asks) < tasksPerOwner {
		if len(u.asks) == tasksPerOwner-1 {
			scenarios = scenarios[:len(scenarios)-len(pairs)]
		}
		err = scenarios[u.random.IntN(len(scenarios))](ctx)
	}
	if err == nil && u.leaves() {
		err = u.leave(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s, at task %d: %w", u.owner, len(u.asks), err)
	}
	return nil
}

// set gives keys a value that they have never had.
func (u *user) set(ctx context.Context, keys ...string) error {
	u.edits++
	values := map[string]string{}
	for _, key := range keys {
		values[key] = fmt.Sprint(u.edits)
	}
	maps.Copy(u.values, values)
	if !strings.HasPrefix(string(u.session), "kept-") {
		u.setKeys(u.session, values)
		return nil
	}
	_, err := api.Session.Call(ctx, u.service, api.SessionRequest{Session: u.session, Set: values})
	return err
}

func (u *user) run(ctx context.Context, scenario string, want task.Standing, shape func(*task.Spec)) (*ask, error) {
	a := &ask{id: task.ID(fmt.Sprint(u.owner, "-", len(u.asks))), scenario: scenario, want: want}
	u.asks = append(u.asks, a)
	spec := u.spec(a.id, u.owner, u.session)
	spec.Contract.Depends, spec.Delivery.Wake = []string{u.depends}, u.random.IntN(5) == 0
	if strings.HasPrefix(string(u.session), "app-") {
		inApp(&spec, len(u.asks)%2 == 0)
	}
	if shape != nil {
		shape(&spec)
	}
	if spec.AtApp() {
		// The app may be down now, and it knows what its input was made from.
		spec.Seen = map[string]json.RawMessage{}
		for _, key := range slices.Concat(spec.Contract.Depends, spec.Contract.Requires) {
			spec.Seen[key] = json.RawMessage(quoted(u.values[key]))
		}
	}
	_, err := api.Run.Call(ctx, u.service, api.RunRequest{Spec: spec})
	u.dispatched.Add(1)
	return a, err
}

func (u *user) about(a *ask) api.TaskRequest {
	return api.TaskRequest{ID: string(a.id), Owner: u.owner}
}

// finish ends the job and waits for the verdict. Half of the results are left unread.
func (u *user) finish(ctx context.Context, a *ask) (task.Task, error) {
	u.job(a.id).end()
	peek := u.random.IntN(2) == 0
	t, err := api.Get.Call(ctx, u.service, api.GetRequest{TaskRequest: u.about(a), Wait: true, Peek: peek})
	if !peek {
		a.noteRead(t)
	}
	return t, err
}

// changeMeanwhile runs a task, and changes a key before its job ends.
func (u *user) changeMeanwhile(ctx context.Context, key, scenario string, want task.Standing, shape func(*task.Spec)) (*ask, task.Task, error) {
	a, err := u.run(ctx, scenario, want, shape)
	if err = cmp.Or(err, u.set(ctx, key)); err != nil {
		return a, task.Task{}, err
	}
	t, err := u.finish(ctx, a)
	return a, t, err
}

func (u *user) scroll(ctx context.Context) error {
	_, _, err := u.changeMeanwhile(ctx, "scroll", "scroll", task.Applied, nil)
	return err
}

func (u *user) switchDocument(ctx context.Context) error {
	_, _, err := u.changeMeanwhile(ctx, "doc", "switch", task.Overtaken, func(s *task.Spec) { s.Contract.Requires = []string{"doc"} })
	return err
}

func (u *user) editAndLeave(ctx context.Context) error {
	_, _, err := u.changeMeanwhile(ctx, "version", "edit", task.Waiting, nil)
	return err
}

// editAndAccept is a double click, which reaches two replicas at once.
func (u *user) editAndAccept(ctx context.Context) error {
	a, held, err := u.changeMeanwhile(ctx, "version", "edit, accept twice", task.Applied, nil)
	if err != nil {
		return err
	}
	var clicks errgroup.Group
	var mu sync.Mutex
	for range 2 {
		clicks.Go(func() error {
			steered, err := u.accept(ctx, a, held)
			mu.Lock()
			defer mu.Unlock()
			a.noteRead(steered.Task)
			a.decided = true
			return err
		})
	}
	return clicks.Wait()
}

func (u *user) accept(ctx context.Context, a *ask, shown task.Task) (api.Steered, error) {
	request := api.AcceptRequest{TaskRequest: u.about(a)}
	for _, change := range shown.Verdict.Changes {
		request.Changes = append(request.Changes, change.ID)
	}
	return api.Accept.Call(ctx, u.service, request)
}

// editAfterSeeing accepts a verdict that a second edit has outdated.
func (u *user) editAfterSeeing(ctx context.Context) error {
	a, held, err := u.changeMeanwhile(ctx, "version", "edit, see, edit, accept", task.Waiting, nil)
	if err = cmp.Or(err, u.set(ctx, "version")); err != nil || hasDoubt(held) {
		// Whoever accepts that a key could not be checked accepts any value of it.
		return err
	}
	steered, err := u.accept(ctx, a, held)
	a.noteRead(steered.Task)
	return err
}

func (u *user) editAndDismiss(ctx context.Context) error {
	a, _, err := u.changeMeanwhile(ctx, "version", "edit, dismiss", task.Dismissed, nil)
	if err != nil {
		return err
	}
	steered, err := api.Dismiss.Call(ctx, u.service, u.about(a))
	a.noteRead(steered.Task)
	a.decided = true
	return err
}

// command is a job that runs on a replica, and may die with it.
func (u *user) command(ctx context.Context) error {
	if strings.HasPrefix(string(u.session), "app-") {
		return u.scroll(ctx)
	}
	_, _, err := u.changeMeanwhile(ctx, "scroll", "command", task.Applied, func(s *task.Spec) {
		s.Call, s.On, s.Argv = nil, "", []string{"sh", "-c", `printf 'rewrote %s' "$ROUSE_TASK" | tee "$ROUSE_RESULT"`}
	})
	return err
}

func (u *user) askAgain(ctx context.Context) error {
	key := fmt.Sprint("ask", len(u.asks))
	shape := func(s *task.Spec) { s.Contract.Key = key }
	older, err := u.run(ctx, "ask again, the older", task.Overtaken, shape)
	if err != nil {
		return err
	}
	newer, err := u.run(ctx, "ask again, the newer", task.Applied, shape)
	return cmp.Or(err, u.finishBoth(ctx, older, newer))
}

func (u *user) raceForATarget(ctx context.Context) error {
	target := fmt.Sprint(u.owner, " target ", len(u.asks))
	shape := func(s *task.Spec) { s.Delivery.Target = target }
	first, err := u.run(ctx, "two on one target", task.Applied, shape)
	if err != nil {
		return err
	}
	second, err := u.run(ctx, "two on one target", task.Applied, shape)
	first.rival, second.rival = second.id, first.id
	return cmp.Or(err, u.finishBoth(ctx, first, second))
}

func (u *user) finishBoth(ctx context.Context, first, second *ask) error {
	u.job(second.id).end()
	_, err := u.finish(ctx, first)
	if err == nil {
		_, err = u.finish(ctx, second)
	}
	return err
}

// beTerminated does not wait for its notice, which only the replicas' recovery can send.
func (u *user) beTerminated(ctx context.Context) error {
	a, err := u.run(ctx, "terminated", task.Fits, nil)
	if err != nil {
		return err
	}
	defer u.job(a.id).end()
	select {
	case <-u.job(a.id).begun:
		return u.terminate(ctx, a.id)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func terminator(connection client.Client) func(context.Context, task.ID) error {
	return func(ctx context.Context, id task.ID) error {
		for {
			err := connection.TerminateWorkflow(ctx, rouse.WorkflowID(id), "", "an operator's mistake")
			if err == nil || engine.IsNotFound(err) {
				return nil
			}
			if !wait.Sleep(ctx, time.Second) {
				return err
			}
		}
	}
}
