package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

// API names a model API's wire format.
type API string

// The formats. Most local model servers speak OpenAI's.
const (
	Anthropic API = "anthropic"
	OpenAI    API = "openai"
)

// Vendor returns the base URL of the format's maker, and the variable that usually holds its key.
func (a API) Vendor() (baseURL, keyEnv string) {
	if a == Anthropic {
		return "https://api.anthropic.com", "ANTHROPIC_API_KEY"
	}
	return "https://api.openai.com/v1", "OPENAI_API_KEY"
}

const (
	// maxReportTokens is for Anthropic, which requires a limit. OpenAI's format
	// gets none, since its servers disagree on the field's name.
	maxReportTokens = 4096
	maxErrorRunes   = 400
)

// APIReporter calls a model directly. Its errors hold neither the key nor the URL.
type APIReporter struct {
	API API
	// BaseURL is as each vendor's SDK takes it: with /v1 for OpenAI, without for Anthropic.
	BaseURL string
	Model   string
	// Key may be empty for a local server.
	Key string
	// Env gives the proxy, if any.
	Env program.Env
}

type apiMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type apiRequest struct {
	Model     string       `json:"model"`
	MaxTokens int          `json:"max_tokens,omitempty"`
	Messages  []apiMessage `json:"messages"`
}

// apiReply holds either format.
type apiReply struct {
	Content    []struct{ Type, Text string }
	StopReason string `json:"stop_reason"`
	Choices    []struct {
		Message      struct{ Content, Refusal string }
		FinishReason string `json:"finish_reason"`
	}
	Error struct{ Type, Message string }
}

// Validate refuses settings that no call could work with.
func (r APIReporter) Validate() error {
	switch {
	case r.API != Anthropic && r.API != OpenAI:
		return fmt.Errorf("unknown model API %q: choose anthropic or openai", r.API)
	case !request.IsAddress(r.BaseURL):
		return errors.New("the model API needs a base URL that starts with http:// or https://")
	case r.Model == "":
		return errors.New("the model API needs a model's name")
	}
	return nil
}

// Report implements Reporter.
func (r APIReporter) Report(ctx context.Context, brief string) (string, error) {
	if err := r.Validate(); err != nil {
		return "", task.Permanent(err)
	}
	r.Key = strings.TrimSpace(r.Key)
	answer, err := r.call(ctx, brief)
	if err != nil {
		return "", err
	}
	var reply apiReply
	malformed := json.Unmarshal(answer.Body, &reply)
	message := cmp.Or(strings.TrimSpace(reply.Error.Type+" "+reply.Error.Message), string(answer.Body))
	if r.Key != "" {
		message = strings.ReplaceAll(message, r.Key, "[key]")
	}
	if err := replyError(answer, fmt.Sprintf("%.*s", maxErrorRunes, message)); err != nil {
		return "", err
	}
	if malformed != nil {
		return "", fmt.Errorf("the model API's answer is not in the %s format: check the base URL", r.API)
	}
	return reply.text()
}

func (r APIReporter) call(ctx context.Context, brief string) (request.Reply, error) {
	base, _ := url.Parse(r.BaseURL) // Validate has parsed it.
	payload := apiRequest{Model: r.Model, Messages: []apiMessage{{"user", brief}}}
	header, path, keyName, keyValue := http.Header{}, "chat/completions", "Authorization", "Bearer "+r.Key
	if r.API == Anthropic {
		base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/"), "/v1")
		payload.MaxTokens, path, keyName, keyValue = maxReportTokens, "v1/messages", "X-Api-Key", r.Key
		header.Set("Anthropic-Version", "2023-06-01")
	}
	if r.Key != "" {
		header.Set(keyName, keyValue)
	}
	either := func(name string) string { return cmp.Or(r.Env.Get(name), r.Env.Get(strings.ToLower(name))) }
	proxy := (&httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}).ProxyFunc()
	transport := &http.Transport{DisableKeepAlives: true, Proxy: func(call *http.Request) (*url.URL, error) { return proxy(call.URL) }}
	return request.PostJSON(ctx, request.Request{URL: base.JoinPath(path).String(), Alias: "the model API", Header: header, Transport: transport}, payload)
}

func (r apiReply) text() (string, error) {
	var text strings.Builder
	refused := r.StopReason == "refusal"
	for _, block := range r.Content {
		if block.Type == "text" {
			text.WriteString(block.Text)
		}
	}
	if len(r.Choices) > 0 {
		choice := r.Choices[0]
		text.WriteString(choice.Message.Content)
		refused = choice.Message.Refusal != "" || choice.FinishReason == "content_filter"
	}
	if refused {
		return "", errRefusal()
	}
	return nonEmpty(text.String(), "the model API")
}
