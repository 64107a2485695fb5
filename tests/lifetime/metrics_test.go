package lifetime

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/tests/rig"
)

func scrape(h *rig.Home) string {
	socket := &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (conn net.Conn, err error) {
		err = home.Home(h.State).WithSocket(func(path string) error { conn, err = net.Dial("unix", path); return err })
		return conn, err
	}}
	response, err := (&http.Client{Transport: socket}).Get("http://rouse/metrics")
	require.NoError(h.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(h.T, err)
	require.Equal(h.T, http.StatusOK, response.StatusCode, "%s", body)
	return string(body)
}

func TestMetricsHaveTheDocumentedSeriesAndTheSDKs(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("  - name: dead\n    command: [\"false\"]\nwake:\n  command: [echo, acknowledged]")
	h.Done(h.Run("--id", "private-name", "--session", "private-session", "--notify", "recorder", "--", "true"))
	h.Outcome("--", "false")
	var scraped string
	for _, start := range []string{
		`rouse_outcomes_total{outcome="succeeded"} `, `rouse_outcomes_total{outcome="failed"} `, `rouse_verdicts_total{class="applicable"} `,
		`rouse_notices_total{channel="recorder",state="delivered"} 2`, `rouse_notices_total{channel="dead",state="pending"} `,
		`rouse_notice_delay_seconds_bucket{channel="recorder",le="3600"} 2`, `rouse_wake_delay_seconds_count 1`,
		`rouse_undelivered_notices 1`, `rouse_jobs 0`, `# HELP rouse_outcomes_total Jobs that have ended.`,
		`temporal_workflow_completed_total{`, `temporal_request_latency_seconds_bucket{`, `temporal_worker_task_slots_available{`,
	} {
		rig.Until(t, func() bool {
			scraped = scrape(h)
			return strings.Contains(scraped, "\n"+start)
		}, func() string { return start + " in\n" + scraped })
	}
	require.NotContains(t, scraped, "private-", "metrics need no login, so they tell of no task")
}
