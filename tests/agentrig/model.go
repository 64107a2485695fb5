//go:build outside

package agentrig

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Request is one call to the model.
type Request struct {
	At time.Time
	// Body is the whole request, history included.
	Body string
	// Tools names the tools on offer. Calls for a title or a summary offer none.
	Tools []string
	// News is the text of everything after the model's last message.
	News string
	// AfterTool is set if the model's last message was a tool call.
	AfterTool bool
}

// Reply is the model's answer: an HTTP error, a shell command, another tool call, or text.
type Reply struct {
	Status int
	Shell  string
	// Tool is called with Args, which a Shell call takes as extra arguments.
	// For Codex, write a tool in a namespace as NAMESPACE.TOOL.
	Tool string
	Args map[string]any
	Text string
}

// Answer is what Obey says when there is nothing to run.
const Answer = "The mock has spoken."

var order = regexp.MustCompile(`RUN\[\[(.+?)\]\]`)

// Order is a prompt for which Obey runs a shell line.
func Order(line string) string { return "RUN[[" + line + "]]" }

// Obey is the default script: it runs an Order once, and otherwise says Answer.
func Obey(r Request) Reply {
	if found := order.FindStringSubmatch(r.News); found != nil && len(r.Tools) > 0 && !r.AfterTool {
		return Reply{Shell: found[1]}
	}
	return Reply{Text: Answer}
}

// Model is a mock that speaks the Anthropic, OpenAI Responses, OpenAI Chat and Gemini formats.
type Model struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	script   func(Request) Reply
	requests []Request
}

// NewModel starts a model that follows Obey until the test ends.
func NewModel(tb testing.TB) *Model {
	tb.Helper()
	m := &Model{t: tb, script: Obey}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	tb.Cleanup(server.Close)
	tb.Cleanup(func() {
		const calls, bytes = 6, 700
		if requests := m.Requests(); tb.Failed() {
			for _, r := range requests[max(0, len(requests)-calls):] {
				tb.Logf("the model was told, with %d tools: %s", len(r.Tools), r.News[max(0, len(r.News)-bytes):])
			}
		}
	})
	m.URL = server.URL
	return m
}

// Script replaces the way the model answers. Decide by the request, never by its order.
func (m *Model) Script(script func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

// Requests lists the calls so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Await returns the first call with tools on offer whose News holds text.
func (m *Model) Await(text string) Request {
	m.t.Helper()
	var found Request
	Until(m.t, "the model is told "+text, func() bool {
		for _, found = range m.Requests() {
			if len(found.Tools) > 0 && strings.Contains(found.News, text) {
				return true
			}
		}
		return false
	})
	return found
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	at := time.Now()
	write := writerFor(r.URL.Path)
	body, err := io.ReadAll(r.Body)
	// The agents have this server as their proxy too, so that nothing leaves the machine.
	if write == nil || err != nil || r.Method != http.MethodPost || r.URL.IsAbs() {
		http.NotFound(w, r)
		return
	}
	request := parseRequest(body)
	request.At = at
	m.mu.Lock()
	m.requests = append(m.requests, request)
	script := m.script
	m.mu.Unlock()

	reply := script(request)
	if reply.Status != 0 {
		writeError(w, reply)
		return
	}
	// OpenClaw shares OpenCode's format, but calls its shell by another name.
	if reply.Shell != "" && strings.HasSuffix(r.URL.Path, "/chat/completions") && !slices.Contains(request.Tools, "bash") {
		reply.Tool = "exec"
	}
	write(w, reply)
}
