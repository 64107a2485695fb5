//go:build outside

package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

func must[Request, Reply any](t *testing.T, on api.Doer, endpoint api.Endpoint[Request, Reply], request Request) Reply {
	t.Helper()
	reply, err := endpoint.Call(inproc.Context(t), on, request)
	require.NoError(t, err)
	return reply
}

func settled(t *testing.T, on api.Doer, id task.ID) task.Task {
	t.Helper()
	return must(t, on, api.Get, api.GetRequest{TaskRequest: api.TaskRequest{ID: string(id), AllOwners: true}, Wait: true, Peek: true})
}

func TestReplicasShareAStore(t *testing.T) {
	t.Parallel()
	c, database := devServer(t), postgrestest.Start(t)
	connection := inproc.Dial(t, c.options())
	p := newProduct(t, connection)
	const password = "made-up-store-password"
	replicas := c.replicas(t, 2, p.config(strings.Replace(database.NewDatabase(t), "@", ":"+password+"@", 1)))
	one, other := replicas[0], replicas[1]

	t.Run("a command's exact result is applied, and reaches no replica's ledger", func(t *testing.T) {
		must(t, one, api.Session, api.SessionRequest{Session: "large", Set: map[string]string{"version": "1"}})
		spec := p.spec("large", "ada", "large")
		spec.Call, spec.On, spec.Argv = nil, "", []string{"sh", "-c", `yes 0123456 | head -c 1000000 > "$ROUSE_RESULT"`}
		require.Contains(t, must(t, other, api.Run, api.RunRequest{Spec: spec}).Told[1], "webhook")
		ended, want := settled(t, one, "large"), strings.Repeat("0123456\n", 125_000)
		require.Equal(t, task.Applied, ended.Standing(), ended.Account())
		require.True(t, noted(p, p.applies, "large")[0].Result == want)
		require.True(t, must(t, one, api.Result, api.TaskRequest{ID: "large", Owner: "ada"}).Result == want)
		for _, r := range replicas {
			require.Empty(t, rig.JSON[[]task.Task](r.For(t), "list"))
		}
	})

	t.Run("a start from another SDK has keys, an apply, a wake and the inbox", func(t *testing.T) {
		p.setKeys("own-raw", map[string]string{"version": "1"})
		p.job("raw").end()
		spec := p.spec("raw", "bob", "own-raw")
		spec.Delivery.Wake = true
		ended := submit(t, connection, "app", "rouse-raw", asJSON(spec))
		require.Equal(t, task.Applied, ended.Standing(), ended.Account())
		require.Equal(t, task.WakeAcknowledged, ended.Wake.State)
		require.Equal(t, []task.SessionID{"own-raw"}, noted(p, p.woken, "raw"))
		require.Equal(t, 1, must(t, one, api.Count, task.Filter{Owner: "bob", Inbox: true}).Count)
		must(t, other, api.ReadOwned, api.OwnerRequest{Owner: "bob"})
		require.Zero(t, must(t, one, api.Count, task.Filter{Owner: "bob", Inbox: true}).Count)
		require.Equal(t, 1, must(t, one, api.Count, task.Filter{Owner: "ada", Inbox: true}).Count)
	})

	t.Run("such a start cannot place its job or bring an outcome", func(t *testing.T) {
		for _, forged := range []string{`"placement": {"queue": "elsewhere"}`, `"outcome": {"kind": "succeeded"}, "created_at": "2026-01-01T00:00:00Z"`, `"adopted": {"pid": 1, "start": 1}`} {
			ended := submit(t, connection, "app", "", `{"argv": ["echo"], `+forged+`}`)
			require.Equal(t, task.NotStarted, ended.Outcome.Kind, forged)
			require.Contains(t, ended.Outcome.Detail, "only")
			require.NotEmpty(t, noted(p, p.notices, ended.ID))
		}
	})

	t.Run("cancel, and a terminated workflow, end in a notice", func(t *testing.T) {
		p.setKeys("own-stopped", map[string]string{"version": "1"})
		for id, stop := range map[task.ID]func(){
			"cancelled": func() { must(t, other, api.Cancel, api.TaskRequest{ID: "cancelled", Owner: "cy"}) },
			"terminated": func() {
				require.NoError(t, connection.TerminateWorkflow(t.Context(), rouse.WorkflowID("terminated"), "", ""))
			},
		} {
			spec, latch := p.spec(id, "cy", "own-stopped"), one.For(t).Latch()
			spec.Call, spec.On, spec.Argv = nil, "", []string{"sh", "-c", "echo so far; " + latch.Wait()}
			must(t, one, api.Run, api.RunRequest{Spec: spec})
			latch.Reached()
			stop()
			rig.Eventually(t, "its notice", func() bool { return len(noted(p, p.notices, id)) > 0 })
			require.Equal(t, "so far", noted(p, p.notices, id)[0].Task.Tail)
			require.Equal(t, task.ApplySkipped, settled(t, other, id).Apply.State)
		}
	})

	t.Run("a replica with no database is unhealthy, takes nothing, and comes back", func(t *testing.T) {
		database.Stop()
		status, _ := fetch(t, one.url+"/healthz")
		require.Equal(t, http.StatusServiceUnavailable, status)
		other.end(syscall.SIGTERM)
		require.Zero(t, other.ProcessState.ExitCode())
		before := other.said()
		other.process = serve(t, other.Home)
		rig.Eventually(t, "the fault to be named", func() bool {
			return strings.Contains(strings.Join(rig.JSON[api.StatusReply](other.For(t), "daemon", "status").Problems, ""), "open the store")
		})
		run := api.RunRequest{Spec: task.Spec{ID: "later", Argv: []string{"echo", "back"}}}
		for _, r := range replicas {
			_, err := api.Run.Call(inproc.Context(t), r, run)
			require.Error(t, err)
			require.GreaterOrEqual(t, api.ErrorOf(err).Code.HTTPStatus(), http.StatusInternalServerError)
			require.NotContains(t, err.Error(), password)
		}
		database.Restart(t)
		require.False(t, must(t, &balancer{replicas: replicas[1:]}, api.Run, run).Existing)
		require.Equal(t, "back", settled(t, &balancer{replicas: replicas}, "later").Tail)
		for _, secret := range []string{password, token, applyToken} {
			require.NotContains(t, one.said()+before+other.said(), secret)
		}
	})
}

func TestAReplicaWithAReadOnlyStoreIsUnhealthy(t *testing.T) {
	t.Parallel()
	database := postgrestest.Start(t).NewDatabase(t)
	r := devServer(t).replicas(t, 1, fmt.Sprintf("store: %q\nfleet: {queues: [app]}\n", database))[0]
	admin, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer admin.Close(t.Context())
	setReadOnly := func(value string) {
		for _, statement := range []string{"ALTER SYSTEM SET default_transaction_read_only = " + value, "SELECT pg_reload_conf()"} {
			_, err := admin.Exec(t.Context(), statement)
			require.NoError(t, err)
		}
		rig.Eventually(t, "the server to take the setting", func() bool {
			return admin.Ping(t.Context()) == nil && admin.PgConn().ParameterStatus("default_transaction_read_only") == value
		})
	}
	health := func() int {
		status, _ := fetch(t, r.url+"/healthz")
		return status
	}

	setReadOnly("on")
	// The first calls get connections that were opened while the server took writes.
	for range 10 {
		require.Equal(t, http.StatusServiceUnavailable, health())
	}
	setReadOnly("off")
	rig.Eventually(t, "the replica to be healthy", func() bool { return health() == http.StatusOK })
}

func TestAppliesOnASharedQueue(t *testing.T) {
	t.Parallel()
	c := devServer(t)
	p := newProduct(t, inproc.Dial(t, c.options()))
	defer p.job("apply").end()
	config := strings.Replace(p.config(postgrestest.Start(t).NewDatabase(t)), "[echo, sh]", "['*']", 1)
	r := c.replicas(t, 1, config+"kinds: {typo: {classifier: 'grep -q before.:.cta.,.after.:.cat && echo applicable || echo advisory'}}")[0]
	service := &balancer{replicas: []*replica{r}}
	run := func(id task.ID, apply, kind, before, after string) {
		p.setKeys("own-1", map[string]string{"version": before})
		spec := p.spec(id, "ada", "own-1")
		spec.Delivery.Apply, spec.Contract.Kind = apply, kind
		must(t, service, api.Run, api.RunRequest{Spec: spec})
		p.setKeys("own-1", map[string]string{"version": after})
		p.job(id).end()
	}

	run("command", `cp "$ROUSE_RESULT" `+r.Path("applied"), "typo", "cta", "cat")
	require.Equal(t, task.Applied, settled(t, service, "command").Standing(), "the classifier was shown both values")
	require.Equal(t, "rewrote command", r.Read(r.Path("applied")))

	run("drained", p.url+"/apply/slowly", "", "1", "1")
	<-p.job("apply").begun
	require.NoError(t, r.Process.Signal(syscall.SIGTERM))
	r.await(t, func() bool {
		return strings.Contains(r.said(), `"Stopped Worker","Namespace":"default","TaskQueue":"app"`)
	})
	p.job("apply").end()
	<-r.ended
	r.start(t)
	require.Equal(t, task.Applied, settled(t, service, "drained").Standing(), "a stop takes no more work, and lets an apply end")

	run("revoked", p.url+"/apply", "", "1", "2")
	require.Equal(t, task.Waiting, settled(t, service, "revoked").Standing())
	r.WriteConfig(strings.Replace(config, `/apply"]`, `/elsewhere"]`, 1))
	require.Contains(t, must(t, service, api.Accept, api.AcceptRequest{TaskRequest: api.TaskRequest{ID: "revoked", Owner: "ada"}}).Apply.Detail, "fleet.addresses")
	require.Empty(t, noted(p, p.applies, "revoked"))
	require.Len(t, noted(p, p.applies, "drained"), 1)
}

func TestASharedQueueWithNoStore(t *testing.T) {
	t.Parallel()
	c := devServer(t)
	r := c.replicas(t, 1, fmt.Sprintf("api: {tokens: [%q]}\nfleet: {queues: [app], allow: ['*']}\nnotify: []\n", token))[0]
	connection := inproc.Dial(t, c.options())
	for _, needsStore := range []string{`"delivery": {"apply": "true"}`, `"delivery": {"wake": true}`, `"contract": {"key": "k"}`, `"contract": {"depends": ["k"]}`, `"after": ["a"]`} {
		ended := submit(t, connection, "app", "", `{"argv": ["echo"], "session": "s", `+needsStore+`}`)
		require.Equal(t, task.NotStarted, ended.Outcome.Kind, needsStore)
		require.Contains(t, ended.Outcome.Detail, "set store")
	}
	require.Empty(t, must(t, r, api.List, task.Filter{}))

	// What the API starts is kept in this worker's ledger, so it must stay off the shared queue.
	started := must(t, r, api.Run, api.RunRequest{Spec: task.Spec{Argv: []string{"echo", "alone"}, Meta: json.RawMessage(`1`)}})
	require.Contains(t, strings.Join(started.Remarks, ""), "no store")
	ended := settled(t, r, started.ID)
	require.Equal(t, "alone", ended.Tail)
	require.Equal(t, rig.JSON[api.StatusReply](r.Home, "daemon", "status").TaskQueue, ended.Queue)
}
