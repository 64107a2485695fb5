//go:build outside

package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/local"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

const (
	token         = "made-up-token-of-over-32-characters-7f3a"
	applyToken    = "made-up-apply-token-of-32-characters-91c2"
	webhookSecret = "whsec_bWFkZS11cC1zZWNyZXQtb2YtMzItYnl0ZXMtaGVyZSE="
)

// product is a team's application. It serves the keys of the sessions named own-*,
// takes every apply that has its token, however stale, and notes all that it is sent.
type product struct {
	url string

	mu      sync.Mutex
	keys    map[task.SessionID]map[string]string
	applies map[task.ID][]local.ApplyInput
	notices map[task.ID][]task.Notice
	// woken lists the sessions that were told of each task.
	woken map[task.ID][]task.SessionID
	jobs  map[task.ID]*heldJob
}

// heldJob is an activity that goes on until the test ends it.
type heldJob struct {
	begin, end   func()
	begun, ended <-chan struct{}
}

func newProduct(t *testing.T, connection client.Client) *product {
	t.Helper()
	p := &product{
		keys: map[task.SessionID]map[string]string{}, applies: map[task.ID][]local.ApplyInput{}, notices: map[task.ID][]task.Notice{},
		woken: map[task.ID][]task.SessionID{}, jobs: map[task.ID]*heldJob{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /keys/{session}", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		_ = json.NewEncoder(w).Encode(p.keys[task.SessionID(r.PathValue("session"))])
	})
	apply := noting(p, func(input local.ApplyInput) { p.applies[input.ID] = append(p.applies[input.ID], input) })
	mux.HandleFunc("POST /apply", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+applyToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		apply(w, r)
	})
	mux.HandleFunc("POST /apply/slowly", func(w http.ResponseWriter, r *http.Request) {
		p.job("apply").begin()
		<-p.job("apply").ended
		apply(w, r)
	})
	mux.Handle("POST /notice", noting(p, func(n task.Notice) { p.notices[n.Task.ID] = append(p.notices[n.Task.ID], n) }))
	mux.Handle("POST /wake", noting(p, func(wake agents.Wake) {
		for _, told := range wake.Tasks {
			p.woken[told.ID] = append(p.woken[told.ID], wake.Session)
		}
	}))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.url = server.URL

	jobs := worker.New(connection, "jobs", worker.Options{})
	jobs.RegisterActivityWithOptions(p.rewrite, activity.RegisterOptions{Name: "rewrite"})
	require.NoError(t, jobs.Start())
	t.Cleanup(jobs.Stop)
	return p
}

func noting[T any](p *product, note func(T)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body T
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		note(body)
		fmt.Fprintln(w, task.WakeAcknowledged)
	}
}

// noted reads one of the product's lists.
func noted[T any](p *product, lists map[task.ID][]T, id task.ID) []T {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(lists[id])
}

func (p *product) setKeys(session task.SessionID, set map[string]string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.keys[session] == nil {
		p.keys[session] = map[string]string{}
	}
	maps.Copy(p.keys[session], set)
}

func (p *product) job(id task.ID) *heldJob {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.jobs[id] == nil {
		begun, ended := make(chan struct{}), make(chan struct{})
		p.jobs[id] = &heldJob{begun: begun, ended: ended, begin: sync.OnceFunc(func() { close(begun) }), end: sync.OnceFunc(func() { close(ended) })}
	}
	return p.jobs[id]
}

func (p *product) rewrite(ctx context.Context, id task.ID) (string, error) {
	job := p.job(id)
	for job.begin(); ; activity.RecordHeartbeat(ctx) {
		select {
		case <-job.ended:
			return "rewrote " + string(id), nil
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(5 * time.Second):
		}
	}
}

// spec asks for a rewrite that is applied to the product.
func (p *product) spec(id task.ID, owner task.Owner, session task.SessionID) task.Spec {
	return task.Spec{
		ID: id, Owner: owner, Session: session, On: "jobs", Patience: task.Duration(10 * time.Minute),
		Call:     &task.Call{Activity: "rewrite", Input: json.RawMessage(quoted(string(id))), Attempts: 20, Heartbeat: task.Duration(20 * time.Second)},
		Contract: task.Contract{Depends: []string{"version"}},
		Delivery: task.Delivery{Apply: p.url + "/apply", Target: string(id)},
	}
}

// config is that of the replicas that serve the product.
func (p *product) config(store string) string {
	return fmt.Sprintf(`store: %q
api: {tokens: [%q]}
fleet: {queues: [app], allow: [echo, sh], addresses: ["%[3]s/apply"], apply_token: %[5]q}
notify: [{webhook: "%[3]s/notice", secret: %[4]q}]
wake: {webhook: "%[3]s/wake", secret: %[4]q}
sources: [{sessions: "own-*", url: "%[3]s/keys/{session}"}]
`, store, token, p.url, webhookSecret, applyToken)
}

// replica is a worker with the API on a port.
type replica struct {
	*rig.Home
	*process
	url string
}

func (c cluster) replicas(t *testing.T, n int, config string, variables ...string) []*replica {
	t.Helper()
	var replicas []*replica
	for _, port := range freePorts(t, n) {
		r := &replica{Home: c.home(t, variables...).With("ROUSE_LISTEN=127.0.0.1:" + port), url: "http://127.0.0.1:" + port}
		r.WriteConfig(config)
		r.start(t)
		replicas = append(replicas, r)
	}
	return replicas
}

func (r *replica) start(t *testing.T) {
	t.Helper()
	r.process = serve(t, r.Home)
	r.await(t, func() bool {
		status, _ := fetch(t, r.url+"/healthz")
		return status == http.StatusOK
	})
}

var backEndClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}

// Do implements api.Doer.
func (r *replica) Do(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := backEndClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	whole, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return io.NopCloser(bytes.NewReader(whole)), err
	}
	failure := &api.Error{Code: api.Failed, Message: string(whole)}
	_ = json.Unmarshal(whole, failure)
	return nil, failure
}

// balancer gives each call to the next replica, and repeats one that fails, as docs/product/http.md says to.
type balancer struct {
	replicas       []*replica
	next, repeated atomic.Int64
}

// Do implements api.Doer.
func (b *balancer) Do(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	for {
		reply, err := b.replicas[b.next.Add(1)%int64(len(b.replicas))].Do(ctx, path, body)
		failure, answered := errors.AsType[*api.Error](err)
		if err == nil || (answered && failure.Code.HTTPStatus() < http.StatusInternalServerError) || !wait.Sleep(ctx, 200*time.Millisecond) {
			return reply, err
		}
		b.repeated.Add(1)
	}
}
