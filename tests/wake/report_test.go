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
	share(t, map[string]func(agent){
		"the reporter prints nothing": func(a agent) { failingReporter(a, "true", "empty report") },
		"the reporter always fails":   func(a agent) { failingReporter(a, "echo out of credit >&2; exit 1", "out of credit") },
		"a model's API reports":       modelAPI,
		"the vendor's key is not set": noVendorKey,
	})
}

func failingReporter(a agent, line, reason string) {
	attempts := a.Path(string(a.session) + "-attempts")
	a.Configure("report:\n  command: " + rig.Sh("echo >> "+attempts+"; "+line))
	id := a.shell("echo the answer is 42", "--report")
	notice := a.Notice(id, task.NoticeReportFailed)
	assert.Contains(a.T, notice.Text, reason)
	assert.Equal(a.T, "the answer is 42", notice.Task.Tail)
	assert.Contains(a.T, a.Notice(id, task.NoticeResult).Text, "the answer is 42")
	assert.Equal(a.T, 3, strings.Count(a.Read(attempts), "\n"))
}

func modelAPI(a agent) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		brief, _ := io.ReadAll(r.Body)
		assert.Contains(a.T, string(brief), "what is the answer?")
		assert.Empty(a.T, r.Header.Get("Authorization"), "the vendor's key went to another server")
		fmt.Fprint(w, `{"choices":[{"message":{"content":"It is 42."}}]}`)
	}))
	defer model.Close()
	a.Configure("report:\n  api: {provider: openai, model: local, url: " + model.URL + "}")
	id := a.With("OPENAI_API_KEY=dummy-key").Run("--report", "--why", "what is the answer?", "--", "echo", "42")
	assert.Contains(a.T, a.Notice(id, task.NoticeReport).Text, "It is 42.")
}

// With no key there is no call, so this reaches nothing outside.
func noVendorKey(a agent) {
	a.Configure("report:\n  api: {provider: anthropic, model: some-model}")
	started := a.Must("run", "--report", "--", "true")
	assert.Contains(a.T, started.Stderr, "The report will fail: ANTHROPIC_API_KEY is not set")
	assert.Equal(a.T, task.ReportFailed, a.Done(task.ID(strings.TrimSpace(started.Stdout))).Report.State)
}
