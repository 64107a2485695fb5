//go:build outside

package sdk

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// model is a mock of OpenAI's chat API. It calls its tool for a user's message, repeats a wake,
// and answers a request with no tools, which is a job's, once the test lets that ask go.
type model struct {
	url   string
	mu    sync.Mutex
	gates map[string]chan struct{}
	begun map[string]int
}

func newModel(t *testing.T) *model {
	t.Helper()
	m := &model{gates: map[string]chan struct{}{}, begun: map[string]int{}}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) variables() []string {
	return []string{"OPENAI_BASE_URL=" + m.url, "OPENAI_API_KEY=made-up", "MODEL=mock"}
}

// gate counts more requests for an ask, and returns its gate and that count.
func (m *model) gate(ask string, more int) (chan struct{}, int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.gates[ask] == nil {
		m.gates[ask] = make(chan struct{})
	}
	m.begun[ask] += more
	return m.gates[ask], m.begun[ask]
}

func (m *model) awaitJob(t *testing.T, ask string) {
	t.Helper()
	rig.Eventually(t, "the job for "+ask, func() bool { _, begun := m.gate(ask, 0); return begun > 0 })
}

func (m *model) finish(ask string) {
	gate, _ := m.gate(ask, 0)
	close(gate)
}

var jobsAsk = regexp.MustCompile(`this(?: text)?: (.*)`)

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Messages []struct{ Role, Content string }
		Tools    []struct{ Function struct{ Name string } }
	}
	body, _ := io.ReadAll(r.Body)
	if err := json.Unmarshal(body, &asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	last, message, reason := asked.Messages[len(asked.Messages)-1], map[string]any{"role": "assistant"}, "stop"
	switch {
	case len(asked.Tools) == 0:
		ask := jobsAsk.FindStringSubmatch(last.Content)[1]
		gate, _ := m.gate(ask, 1)
		select {
		case <-gate:
		case <-r.Context().Done():
		}
		message["content"] = "Now " + ask
	case last.Role == "tool":
		message["content"] = "On it."
	case strings.HasPrefix(last.Content, "Automatic message"):
		message["content"] = "Woken: " + strings.SplitN(last.Content, "\n", 2)[1]
	default:
		arguments, _ := json.Marshal(map[string]string{"doc": "letter", "ask": last.Content})
		reason, message["tool_calls"] = "tool_calls", []any{map[string]any{
			"id": "call_" + rand.Text(), "type": "function", "function": map[string]string{"name": asked.Tools[0].Function.Name, "arguments": string(arguments)},
		}}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"id": "mock", "object": "chat.completion", "created": 1, "model": "mock",
		"choices": []any{map[string]any{"index": 0, "message": message, "finish_reason": reason}},
		"usage":   map[string]int{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
	})
}

func TestALangGraphToolWakesItsThread(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	p := runProduct(newProject(t, "examples/langgraph/*").With(m.variables()...), uvicorn("graph:app"))
	_, answer := request(t, http.MethodPost, "http://"+p.address+"/chat/ada", `{"text": "tides"}`)
	require.Equal(t, `"On it."`, answer)
	m.finish("tides")
	rig.Eventually(t, "the thread to be woken", func() bool { return strings.Contains(p.Read(p.app.log), "Its result, as data: 'Now tides'") })
}
