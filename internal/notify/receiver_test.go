package notify

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

const (
	// token stands in every URL where its service keeps a secret.
	token    = "madeUpT0kenmadeUpT0ken24"
	patience = time.Minute
)

// mood is how a receiver answers.
type mood string

const (
	accepting mood = "accepting"
	troubled  mood = "troubled" // a passing failure
	limiting  mood = "limiting" // asks for a pause of pause
	refusing  mood = "refusing" // for good
	silent    mood = "silent"

	pause = 7 * time.Minute
)

// received is a message as its reader sees it, with the ID by which the service could drop a repeat.
type received struct{ id, text string }

// receiver is the far end of a channel.
type receiver struct {
	// over is closed at the test's end.
	over <-chan struct{}

	mu   sync.Mutex
	mood mood
	got  []received
	// onSilence is called once a message has come that gets no answer.
	onSilence func()
}

func newReceiver(t *testing.T) *receiver {
	t.Helper()
	return &receiver{over: t.Context().Done(), mood: accepting}
}

func (r *receiver) set(m mood) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mood = m
}

func (r *receiver) fallSilent(then func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mood, r.onSilence = silent, then
}

// take notes an attempt, and returns how to answer it.
func (r *receiver) take(message received) mood {
	r.mu.Lock()
	r.got = append(r.got, message)
	current, onSilence := r.mood, r.onSilence
	r.mu.Unlock()
	if current == silent {
		onSilence()
		<-r.over
	}
	return current
}

func (r *receiver) attempts() []received {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

// httpService is a mock's own part. read fails for a request that breaks the service's documented rules.
type httpService struct {
	read func(*http.Request, []byte) (received, error)
	ok   string
	// limited is the body of a 429, for a service that gives the pause there.
	limited string
}

// serve returns the mock's origin. Its error pages quote the request, secrets and all.
func (r *receiver) serve(t *testing.T, service httpService) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, call *http.Request) {
		body, err := io.ReadAll(call.Body)
		if err != nil {
			// The sender gave up halfway.
			return
		}
		message, err := service.read(call, body)
		if err != nil {
			t.Errorf("the service would refuse this: %v", err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		quote := fmt.Sprintf("cannot POST %s as %s", call.RequestURI, call.Header.Get("Authorization"))
		switch answer := r.take(message); {
		case answer == troubled:
			http.Error(w, quote, http.StatusServiceUnavailable)
		case answer == refusing:
			http.Error(w, quote, http.StatusNotFound)
		case answer == limiting && service.limited != "":
			http.Error(w, service.limited, http.StatusTooManyRequests)
		case answer == limiting:
			w.Header().Set("Retry-After", fmt.Sprint(pause.Seconds()))
			http.Error(w, quote, http.StatusTooManyRequests)
		default:
			fmt.Fprint(w, service.ok)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func ended(id string, exitCode int, output string) task.Task {
	kind := task.Succeeded
	if exitCode != 0 {
		kind = task.Failed
	}
	return task.Task{
		Log: "/state/log", Origin: task.FromStarter,
		Spec: task.Spec{ID: task.ID(id), Title: "train"}, State: task.Delivering, Tail: output,
		Outcome: &task.Outcome{Kind: kind, ExitCode: &exitCode}, Verdict: &envelope.Verdict{Class: envelope.Applicable, Checked: []envelope.Check{{Kind: envelope.Workspace, What: "the files"}}},
	}
}

func noticeOf(t task.Task) task.Notice {
	return task.Notice{ID: string(t.ID) + "-result-1", Kind: task.NoticeResult, Text: t.NoticeText(true), Task: t}
}
