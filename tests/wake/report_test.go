package wake

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestReports(t *testing.T) {
	share(t, map[string]func(*testing.T, agent){
		"the reporter prints nothing": func(t *testing.T, a agent) { failingReporter(t, a, "true", "empty report") },
		"the reporter always fails":   func(t *testing.T, a agent) { failingReporter(t, a, "echo out of credit >&2; exit 1", "out of credit") },
		"a model's API reports":       modelAPI,
		"the vendor's key is not set": noVendorKey,
	})
}

func failingReporter(t *testing.T, a agent, line, reason string) {
	t.Helper()
	attempts := a.Path(string(a.session) + "-attempts")
	a.Configure("report:\n  command: " + rig.Sh("echo >> "+attempts+"; "+line))
	id := a.shell("echo the answer is 42", "--report")
	notice := a.Notice(id, task.NoticeReportFailed)
	assert.Contains(t, notice.Text, reason)
	assert.Equal(t, "the answer is 42", notice.Task.Tail)
	assert.Contains(t, a.Notice(id, task.NoticeResult).Text, "the answer is 42")
	assert.Equal(t, 3, strings.Count(a.Read(attempts), "\n"))
}

func modelAPI(t *testing.T, a agent) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		brief, _ := io.ReadAll(r.Body)
		assert.Contains(t, string(brief), "what is the answer?")
		assert.Empty(t, r.Header.Get("Authorization"), "the vendor's key went to another server")
		fmt.Fprint(w, `{"choices":[{"message":{"content":"It is 42."}}]}`)
	}))
	defer model.Close()
	a.Configure("report:\n  api: {provider: openai, model: local, url: " + model.URL + "}")
	id := a.With("OPENAI_API_KEY=dummy-key").Run("--report", "--why", "what is the answer?", "--", "echo", "42")
	assert.Contains(t, a.Notice(id, task.NoticeReport).Text, "It is 42.")
}

// With no key there is no call, so this reaches nothing outside.
func noVendorKey(t *testing.T, a agent) {
	a.Configure("report:\n  api: {provider: anthropic, model: some-model}")
	started := a.Must("run", "--report", "--", "true")
	assert.Contains(t, started.Stderr, "The report will fail: ANTHROPIC_API_KEY is not set")
	assert.Equal(t, task.ReportFailed, a.Done(task.ID(strings.TrimSpace(started.Stdout))).Report.State)
}
