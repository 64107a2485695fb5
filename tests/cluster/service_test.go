//go:build outside

package cluster

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func fetch(t *testing.T, address string) (status int, body string) {
	t.Helper()
	response, err := http.Get(address)
	require.NoError(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(data)
}

// behindKey puts TLS and an API key in front of a cluster, as Temporal Cloud has.
func (c cluster) behindKey(t *testing.T, key string, revoked *atomic.Bool) *httptest.Server {
	t.Helper()
	var plain http.Protocols
	plain.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: string(c)})
	proxy.Transport, proxy.ErrorLog = &http.Transport{Protocols: &plain}, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Temporal asks for no key on its health check.
		open := strings.HasPrefix(r.URL.Path, "/grpc.health.")
		if !open && (r.Header.Get("Authorization") != "Bearer "+key || revoked.Load()) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2, front.Config.ErrorLog = true, proxy.ErrorLog
	front.StartTLS()
	t.Cleanup(func() { shut(front) })
	return front
}

func shut(server *httptest.Server) {
	_ = server.Listener.Close()
	server.CloseClientConnections()
	server.Close()
}

func TestTheWorkerAsAService(t *testing.T) {
	t.Parallel()
	const key = "made-up-api-key-4be1f0"
	var revoked atomic.Bool
	front := devServer(t).behindKey(t, key, &revoked)
	address := front.Listener.Addr().String()
	authority := func(h *rig.Home) string {
		return h.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	}

	t.Run("a wrong key or an unknown authority is a clear error", func(t *testing.T) {
		h := cluster(address).home(t)
		for want, variables := range map[string][]string{
			"Unauthorized": {"TEMPORAL_API_KEY=wrong-" + key, "TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + authority(h)},
			"certificate":  {"TEMPORAL_API_KEY=" + key},
			"missing.pem":  {"TEMPORAL_API_KEY=" + key, "TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + h.Path("missing.pem")},
		} {
			refused := h.With(variables...).Starter("run", "--", "true")
			require.NotZero(t, refused.Code)
			require.Contains(t, refused.Stderr, want)
			require.NotContains(t, refused.Stderr, key)
		}
	})

	t.Run("a profile, and the Web UI", func(t *testing.T) {
		h := rig.New(t)
		profile := h.Write("temporal.toml", fmt.Sprintf("[profile.team]\naddress = %q\napi_key = %q\n[profile.team.tls]\nserver_ca_cert_path = %q\n", address, key, authority(h)))
		h = h.With("TEMPORAL_CONFIG_FILE="+profile, "TEMPORAL_PROFILE=team")
		id := h.Outcome("--", "echo", "hello").Task.ID
		require.Contains(t, h.Must("daemon", "status").Stdout, address)
		require.Contains(t, h.History(id), `"rouse.Task"`)
	})

	t.Run("health, metrics, logs and SIGTERM", func(t *testing.T) {
		listen := "127.0.0.1:" + freePorts(t, 1)[0]
		h := cluster(address).home(t, "TEMPORAL_API_KEY="+key, "ROUSE_LISTEN="+listen)
		h = h.With("TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + authority(h))
		h.Configure("  - name: dead\n    command: [\"false\"]\nwake:\n  command: [echo, acknowledged]\nfleet:\n  queues: [pool]")
		worker := serve(t, h)
		rig.Eventually(t, "good health", func() bool {
			status, _ := fetch(t, "http://"+listen+"/healthz")
			return status == http.StatusOK
		})

		require.NotContains(t, h.Outcome("--session", "s", "--notify", "recorder", "--", "env").Text, key)
		h.Outcome("--", "false")
		for _, line := range []string{
			`rouse_outcomes_total{outcome="succeeded"} 1`, `rouse_outcomes_total{outcome="failed"} 1`, `rouse_verdicts_total{class="applicable"} 2`,
			`rouse_notices_total{channel="recorder",state="delivered"} 2`, `rouse_notices_total{channel="dead",state="pending"} 1`,
			`rouse_notice_delay_seconds_count{channel="recorder"} 2`, `rouse_wake_delay_seconds_count 1`, `rouse_undelivered_notices 1`,
		} {
			var scraped string
			rig.Until(t, func() bool {
				_, scraped = fetch(t, "http://"+listen+"/metrics")
				return strings.Contains(scraped, line+"\n")
			}, func() string { return line + " in\n" + scraped[max(0, strings.Index(scraped, "rouse_")):] })
		}

		latch := h.Latch()
		id := h.Run("--shell", "--", "echo once >> runs; "+latch.Wait())
		latch.Reached()
		worker.end(syscall.SIGTERM)
		require.Zero(t, worker.ProcessState.ExitCode())
		require.NoFileExists(t, filepath.Join(h.State, "worker.sock"))
		require.NotContains(t, worker.said(), key)
		for line := range strings.Lines(worker.said()) {
			require.True(t, json.Valid([]byte(line)), line)
		}
		serve(t, h)
		latch.Open()
		require.Equal(t, task.Succeeded, h.Notice(id, task.NoticeResult).Task.Outcome.Kind)
		require.Equal(t, "once\n", h.Read("runs"))

		for _, cutOff := range []func(){func() { revoked.Store(true) }, func() { shut(front) }} {
			cutOff()
			status, _ := fetch(t, "http://"+listen+"/healthz")
			require.Equal(t, http.StatusServiceUnavailable, status)
		}
	})
}
