//go:build outside

package channels

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func init() {
	stories["one line of config reaches real ntfy"] = realNtfy
	stories["real ntfy is reached after a 429"] = limitedNtfy
	stories["real mailpit is reached after a 451"] = realMailpit
}

// hostileJob prints more than any chat service takes, in wide characters and markup.
const hostileJob = `for i in $(seq 300); do echo '日本語 😀 _x_ <b> <!channel> @everyone 日本語日本語日本語日本語日本語日本語日本語日本語'; done; echo accuracy 0.93`

// start runs a server on free ports, which stand for FIRST and SECOND in its
// arguments, until it answers at health on the first. Another test may take a port first.
func start(t *testing.T, name, args, health string) (first, second string) {
	t.Helper()
	tools := cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools"))
	for range 5 {
		first, second = freePort(t), freePort(t)
		cmd := exec.CommandContext(t.Context(), filepath.Join(tools, "channels", "bin", name),
			strings.Fields(strings.NewReplacer("FIRST", first, "SECOND", second).Replace(args))...)
		cmd.Dir = t.TempDir()
		cmd.Env = []string{"HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir}
		require.NoError(t, cmd.Start(), "run .ci/install-channels")
		exited := make(chan struct{})
		go func() { _ = cmd.Wait(); close(exited) }()
		t.Cleanup(func() { <-exited })
		up := false
		rig.Eventually(t, name+" to start", func() bool {
			select {
			case <-exited:
				return true
			default:
				response, err := http.Get("http://" + first + health)
				up = err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
				return up
			}
		})
		if up {
			return first, second
		}
	}
	t.Fatalf("%s does not start", name)
	return "", ""
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// call returns the JSON values of a reply, once the server is not limiting calls.
func call[T any](t *testing.T, method, address, body string) (values []T) {
	t.Helper()
	rig.Eventually(t, "an answer from "+address, func() bool {
		request, err := http.NewRequest(method, address, strings.NewReader(body))
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		if response.StatusCode == http.StatusTooManyRequests {
			return false
		}
		require.Equal(t, http.StatusOK, response.StatusCode)
		for decoder := json.NewDecoder(response.Body); decoder.More(); {
			var value T
			require.NoError(t, decoder.Decode(&value))
			values = append(values, value)
		}
		return true
	})
	require.NotEmpty(t, values)
	return values
}

type ntfyMessage struct {
	Title, Message string
	Priority       int
}

func realNtfy(t *testing.T, shared *rig.Home) {
	t.Helper()
	host, _ := start(t, "ntfy", "serve --listen-http FIRST", "/v1/health")
	h := ownConfig(t, shared, "notify: [url: 'ntfy://"+host+"/"+topic+"?scheme=http']")
	id := h.Run("--title", "train 日本語", "--shell", "--", hostileJob+"; exit 3")
	require.Equal(t, []string{"inbox", "ntfy"}, reached(h.Done(id)))

	got := call[ntfyMessage](t, http.MethodGet, "http://"+host+"/"+topic+"/json?poll=1", "")[0]
	require.Equal(t, "❌ failed (exit 3): train 日本語 [not checked]", got.Title)
	require.Regexp(t, `(?s)^Last line: accuracy 0.93\n.*日本語\naccuracy 0.93\n.*starter show `+string(id)+`$`, got.Message)
	require.Equal(t, 4, got.Priority)
}

func limitedNtfy(t *testing.T, shared *rig.Home) {
	t.Helper()
	host, _ := start(t, "ntfy", "serve --listen-http FIRST --visitor-request-limit-burst 1 --visitor-request-limit-replenish 3s", "/v1/health")
	h := ownConfig(t, shared, "notify: [{name: limited, url: 'ntfy://"+host+"/"+topic+"?scheme=http'}]")
	// On a slow machine the limit may have recovered between two jobs.
	var held task.Task
	rig.Eventually(t, "a 429", func() bool {
		ids := []task.ID{h.Run("--", "echo", "first"), h.Run("--", "echo", "second")}
		for _, id := range ids {
			seen := h.Await(id, "tried", func(t task.Task) bool { return t.State == task.Done || sendTo(t, "limited").Error != "" })
			if strings.Contains(sendTo(seen, "limited").Error, "429") {
				held = seen
			}
		}
		return held.ID != ""
	})
	require.Equal(t, []string{"inbox", "limited"}, reached(h.Done(held.ID)))
	require.True(t, slices.ContainsFunc(call[ntfyMessage](t, http.MethodGet, "http://"+host+"/"+topic+"/json?poll=1", ""), func(m ntfyMessage) bool {
		return strings.Contains(m.Message, string(held.ID)) && strings.Contains(m.Message, held.Tail)
	}))
}

func realMailpit(t *testing.T, shared *rig.Home) {
	t.Helper()
	web, smtp := start(t, "mailpit", "--listen FIRST --smtp SECOND --disable-version-check --smtp-disable-rdns --enable-chaos "+
		"--smtp-auth-accept-any --smtp-tls-cert sans:localhost --smtp-tls-key sans:localhost --smtp-require-starttls", "/readyz")
	h := ownConfig(t, shared, "notify: [url: 'smtp://me:"+topic+"@"+smtp+"/?from=rouse@example.com&to=me+jobs@example.com&skiptlsverify=yes']")
	refuse := func(percent int) {
		call[struct{}](t, http.MethodPut, "http://"+web+"/api/v1/chaos", fmt.Sprintf(`{"Recipient":{"ErrorCode":451,"Probability":%d}}`, percent))
	}
	refuse(100)
	id := h.Run("--title", "train 日本語", "--shell", "--", hostileJob)
	h.Await(id, "refused with 451", func(t task.Task) bool { return strings.Contains(sendTo(t, "smtp").Error, "451") })
	refuse(0)
	require.Equal(t, []string{"inbox", "smtp"}, reached(h.Done(id)))

	require.Equal(t, 1, call[struct{ Total int }](t, http.MethodGet, "http://"+web+"/api/v1/messages", "")[0].Total)
	letter := call[struct {
		Subject, Text, HTML, Username string
		To                            []struct{ Address string }
	}](t, http.MethodGet, "http://"+web+"/api/v1/message/latest", "")[0]
	require.Equal(t, "✅ succeeded (exit 0): train 日本語 [not checked]", letter.Subject)
	require.Contains(t, letter.Text, "😀 _x_ <b> <!channel> @everyone")
	require.Contains(t, letter.Text, "\naccuracy 0.93")
	require.Equal(t, []string{"me", "me+jobs@example.com", ""}, []string{letter.Username, letter.To[0].Address, letter.HTML})
}
