//go:build outside

package cluster

import (
	"context"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

var soakOwners = flag.Int("soak", 0, "soak the service with this many `owners`, of ten tasks each, and with Temporal on the PostgreSQL that restarts")

const (
	tasksPerOwner = 10
	// ownersAtOnce keeps a small machine from falling so far behind that Temporal takes live workers for dead.
	ownersAtOnce = 24
	// ownerPatience is how long one owner's tasks may take, through all the faults.
	ownerPatience = 10 * time.Minute
	// deployTime is how long the app is down at a time.
	deployTime = 3 * time.Second
	// deletionPatience allows for the dev server, where one owner's deletions wait behind another's.
	deletionPatience = 5 * time.Minute
	// timeToCheck is kept back from -timeout, so that a run that is too slow still checks the tasks that it has had.
	timeToCheck = 3 * time.Minute
)

// soak is three replicas, and the product whose users they serve.
type soak struct {
	*product
	service *balancer
	// terminate ends a task's workflow as an operator would.
	terminate  func(context.Context, task.ID) error
	dispatched atomic.Int64
}

func TestSoakOfTheService(t *testing.T) {
	t.Parallel()
	owners, killEvery, restartEvery, deployEvery := 15, 45, 100, 60
	database := postgrestest.Start(t, "max_connections=200")
	var c cluster
	if *soakOwners > 0 {
		owners = *soakOwners
		// A larger run has about 20 kills and 4 restarts.
		killEvery, restartEvery = max(killEvery, owners*tasksPerOwner/22), max(restartEvery, owners*tasksPerOwner*2/9)
		deployEvery = max(deployEvery, owners*tasksPerOwner/20)
		c = postgresServer(t, database)
	} else {
		c = devServer(t)
	}
	connection := inproc.Dial(t, c.options())
	s := &soak{product: newProduct(t, connection), terminate: terminator(connection)}
	web, store := s.webApp(t), database.NewDatabase(t)
	s.service = &balancer{replicas: c.replicas(t, 3, s.config(store)+web.Config())}

	began := time.Now()
	var users []*user
	played := make(chan error, 1)
	go func() {
		group, ctx := errgroup.WithContext(t.Context())
		group.SetLimit(ownersAtOnce)
		for i := range owners {
			if deadline, ok := t.Deadline(); ok && *soakOwners > 0 && time.Until(deadline) < timeToCheck {
				break
			}
			u := s.newUser(i)
			users = append(users, u)
			group.Go(func() error { return u.playAll(ctx) })
		}
		played <- group.Wait()
	}()
	kills, restarts, deploys := 0, 0, 0
	for playing := true; playing; {
		select {
		case err := <-played:
			require.NoError(t, err)
			playing = false
		case <-time.After(10 * time.Millisecond):
		}
		switch dispatched := int(s.dispatched.Load()); {
		case dispatched >= (restarts+1)*restartEvery:
			restarts++
			database.Restart(t)
			rig.Eventually(t, "Temporal to answer", c.hasNamespace)
		case dispatched >= (deploys+1)*deployEvery:
			deploys++
			web.Stop()
			time.Sleep(deployTime)
			web.Start()
		case dispatched >= (kills+1)*killEvery:
			kills++
			doomed := s.service.replicas[kills%len(s.service.replicas)]
			powerOff(t, doomed.Home)
			doomed.start(t)
			t.Logf("%s: %d tasks dispatched", time.Since(began).Round(time.Second), dispatched)
		}
	}

	seen := s.observe(t, slices.DeleteFunc(slices.Clone(users), (*user).leaves))
	t.Logf("%d tasks of %d owners in %s, with %d replicas killed, %d restarts of PostgreSQL, %d of the app and %d calls repeated\n%s",
		s.dispatched.Load(), len(users), time.Since(began).Round(time.Second), kills, restarts, deploys, s.service.repeated.Load(), tally(seen))
	found := check(seen)
	for _, fault := range found[:min(len(found), 20)] {
		t.Errorf("%s: %s", fault.kind, fault.detail)
	}
	require.Zero(t, len(found))
	require.Positive(t, min(kills, restarts, deploys))
	stored := storedText(t, database, store)
	require.Contains(t, stored, "rewrote user1-", "the dump must show what the store has")
	require.Empty(t, regexp.MustCompile(".{0,80}"+leaver+".{0,80}").FindAllString(stored, 5))
	deleting, cancel := context.WithTimeout(t.Context(), deletionPatience)
	defer cancel()
	var left *workflowservice.ListWorkflowExecutionsResponse
	require.NoError(t, wait.Until(deleting, 100*time.Millisecond, func() bool {
		var err error
		left, err = connection.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowId STARTS_WITH 'rouse-" + leaver + "'"})
		return err == nil && len(left.GetExecutions()) == 0
	}), "Temporal still lists forgotten tasks: %.2000s", left)
	t.Logf("%s: Temporal lists no forgotten task", time.Since(began).Round(time.Second))
	rig.Eventually(t, "Temporal to have no byte of a forgotten owner", func() bool {
		histories := temporalText(t, connection, users)
		require.Contains(t, histories, "rewrote user0-")
		return !strings.Contains(histories, leaver)
	})
	require.EqualValues(t, owners*tasksPerOwner, s.dispatched.Load(), "no fault was found, but the run was cut short: raise -timeout")

	t.Run("the checker can fail", func(t *testing.T) {
		// This user's product declares the wrong key, so a stale result really is applied.
		careless := s.newUser(owners)
		careless.depends = "scroll"
		require.NoError(t, careless.set(t.Context(), "version", "doc", "scroll"))
		require.NoError(t, careless.editAndLeave(inproc.Context(t)))
		require.Contains(t, kindsOf(check(s.observe(t, []*user{careless}))), staleApply)

		owner := slices.IndexFunc(seen, func(o observedOwner) bool { return slices.ContainsFunc(o.tasks, wasApplied) })
		index := slices.IndexFunc(seen[owner].tasks, wasApplied)
		for kind, spoil := range map[faultKind]func(*observedOwner, *observedTask){
			lostNotice:  func(_ *observedOwner, o *observedTask) { o.notices = nil },
			doubleApply: func(_ *observedOwner, o *observedTask) { o.applies = slices.Repeat(o.applies, 2) },
			lostApply:   func(_ *observedOwner, o *observedTask) { o.applies = nil },
			wrongWake:   func(_ *observedOwner, o *observedTask) { o.woken = []task.SessionID{"another"} },
			wrongEnd:    func(_ *observedOwner, o *observedTask) { o.record.State = task.Delivering },
			wrongBadge:  func(o *observedOwner, _ *observedTask) { o.badge++ },
		} {
			spoilt := seen[owner]
			spoilt.tasks = slices.Clone(spoilt.tasks)
			spoil(&spoilt, &spoilt.tasks[index])
			require.Contains(t, kindsOf(check([]observedOwner{spoilt})), kind)
		}
	})
}

// observe waits until nothing more will happen, and gathers what the product and the service each know.
func (s *soak) observe(t *testing.T, users []*user) []observedOwner {
	t.Helper()
	list := func(filter task.Filter) []task.Task {
		tasks, err := api.List.Call(inproc.Context(t), s.service, filter)
		require.NoError(t, err)
		return tasks
	}
	quiet := func() {
		var open []task.Task
		rig.Until(t, func() bool {
			open = list(task.Filter{AllOwners: true, Open: true, Limit: 3})
			return len(open) == 0
		}, func() string { return "every task to be done: " + asJSON(open) })
	}
	quiet()
	for _, u := range users {
		// A reading drops a held result that has been overtaken, which is one more notice.
		list(task.Filter{Owner: u.owner, Waiting: true})
	}
	quiet()
	var seen []observedOwner
	for _, u := range users {
		badge, err := api.Count.Call(inproc.Context(t), s.service, task.Filter{Owner: u.owner, Inbox: true})
		require.NoError(t, err)
		observed, records := observedOwner{owner: u.owner, badge: badge.Count}, list(task.Filter{Owner: u.owner})
		for _, listed := range list(task.Filter{Owner: u.owner, Inbox: true}) {
			observed.inbox = append(observed.inbox, listed.ID)
		}
		require.Len(t, records, len(u.asks), u.owner)
		for _, a := range u.asks {
			index := slices.IndexFunc(records, func(record task.Task) bool { return record.ID == a.id })
			require.NotEqual(t, -1, index, a.id)
			observed.tasks = append(observed.tasks, observedTask{
				ask: *a, record: records[index],
				notices: noted(s.product, s.notices, a.id), applies: noted(s.product, s.applies, a.id), woken: noted(s.product, s.woken, a.id),
			})
		}
		seen = append(seen, observed)
	}
	return seen
}

// tally says how the tasks of each scenario ended.
func tally(seen []observedOwner) string {
	counts, repeats, badges := map[string]int{}, 0, 0
	for _, owner := range seen {
		badges += owner.badge
		for _, o := range owner.tasks {
			counts[fmt.Sprintf("%s: %s, %s", o.scenario, o.record.Outcome.Kind, o.record.Standing())]++
			repeats += len(o.notices) - len(o.noticeIDs())
		}
	}
	var lines []string
	for end, count := range counts {
		lines = append(lines, fmt.Sprintf("%s: %d", end, count))
	}
	slices.Sort(lines)
	return fmt.Sprintf("%s\n%d notices were repeats, and the badges add up to %d", strings.Join(lines, "\n"), repeats, badges)
}
