package page

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func fetch(tb testing.TB, method, address string, form url.Values, header map[string]string) (int, string) {
	tb.Helper()
	request, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
	require.NoError(tb, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for name, value := range header {
		request.Header.Set(name, value)
	}
	request.Host = header["Host"]
	response, err := http.DefaultClient.Do(request)
	require.NoError(tb, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(tb, err)
	return response.StatusCode, string(body)
}

// at is a page's address, with the token of the one that `starter ui` printed.
func at(printed, path string) string {
	origin, token, _ := strings.Cut(printed, "/rouse/?")
	if strings.Contains(path, "?") {
		return origin + "/rouse/" + path + "&" + token
	}
	return origin + "/rouse/" + path + "?" + token
}

func inInbox(h *rig.Home) (ids []task.ID) {
	for _, t := range rig.JSON[[]task.Task](h, "inbox") {
		ids = append(ids, t.ID)
	}
	return ids
}

// held returns a task whose result waits, since a.txt changed while it ran.
func held(h *rig.Home) task.ID {
	h.Repo(map[string]string{"a.txt": "1", "b.txt": "1"})
	latch := h.Latch()
	id := h.Run("--apply", "touch applied", "--shell", "--", latch.Wait())
	h.Write("a.txt", "2")
	latch.Open()
	h.Done(id)
	return id
}

func TestPageWithoutABrowser(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	addresses := strings.Fields(h.Must("ui").Stdout)
	require.Len(t, addresses, 2)
	require.Contains(t, addresses[1], "/namespaces/default/workflows?")
	inbox, waiting := addresses[0], held(h)
	accept, shown := at(inbox, "tasks/"+string(waiting)+"/accept"), url.Values{"changes": {string(h.Done(waiting).Verdict.Acceptance().Changes[0])}}

	t.Run("only the owner gets in", func(t *testing.T) {
		for method, address := range map[string]string{http.MethodGet: inbox, http.MethodPost: accept} {
			bare, _, _ := strings.Cut(address, "?")
			status, body := fetch(t, method, bare, shown, nil)
			require.Equal(t, http.StatusUnauthorized, status)
			require.NotContains(t, body, string(waiting))
			for name, value := range map[string]string{"Origin": "http://site.example", "Host": "site.example"} {
				status, _ := fetch(t, method, address, shown, map[string]string{name: value})
				require.Equal(t, http.StatusForbidden, status, name)
			}
		}
		require.False(t, h.Exists("applied"))
	})

	t.Run("accept takes a POST with the changes that were shown", func(t *testing.T) {
		status, _ := fetch(t, http.MethodGet, accept, nil, nil)
		require.Equal(t, http.StatusMethodNotAllowed, status)
		status, _ = fetch(t, http.MethodPost, accept, nil, nil)
		require.Equal(t, http.StatusBadRequest, status)

		// The reason's words stay the same.
		h.Write("a.txt", "3")
		// The second time, the latest notice has the new change too. The old screen still does not.
		for range 2 {
			_, said := fetch(t, http.MethodPost, accept, shown, nil)
			require.Contains(t, said, "more has changed")
			h.Done(waiting)
		}
		fetch(t, http.MethodPost, at(inbox, "read"), url.Values{"seen": {string(waiting) + ":9"}}, nil)
		require.True(t, h.Done(waiting).AwaitsDecision())
		require.False(t, h.Exists("applied"))
	})

	t.Run("only a tab that shows a result marks it as read", func(t *testing.T) {
		id := h.With("API_TOKEN=made-up-token-12345").Run("--shell", "--", `echo "<b>$API_TOKEN"`)
		h.Done(id)
		own := rig.JSON[api.UIReply](h, "ui", string(id)[:6]).Inbox
		for _, address := range []string{inbox, at(inbox, "tasks?show=inbox"), at(inbox, "tasks/"+string(id)+"/log"), at(inbox, "tasks/"+string(id)+"/log.txt"), own} {
			status, body := fetch(t, http.MethodGet, address, nil, nil)
			require.Equal(t, http.StatusOK, status)
			require.NotContains(t, body, "made-up-token")
			require.Contains(t, inInbox(h), id)
		}
		_, body := fetch(t, http.MethodGet, own, nil, map[string]string{"Rouse-Refresh": "-"})
		require.Contains(t, body, "Sent to recorder")
		require.NotContains(t, inInbox(h), id)
	})

	t.Run("the page runs no job in another environment", func(t *testing.T) {
		id := h.Done(h.With("TARGET=staging").Run("--shell", "--", `echo "${TARGET:-production}" >> deployed; exit 1`)).ID
		status, _ := fetch(t, http.MethodPost, at(inbox, "tasks/"+string(id)+"/rerun"), nil, nil)
		h.Starter("wait", "last")
		require.Equal(t, "staging\n", h.Read("deployed"))
		require.NotEqual(t, http.StatusOK, status)
		_, body := fetch(t, http.MethodGet, at(inbox, "tasks/"+string(id)), nil, nil)
		require.Contains(t, body, "<code>starter rerun "+string(id)+"</code>")
	})

	t.Run("an empty result is said to be so, and a missing one has no Accept", func(t *testing.T) {
		h := h.For(t)
		h.Repo(map[string]string{"a.txt": "1"})
		latch := h.Latch()
		id := h.Run("--apply", `cp "$ROUSE_RESULT" a.txt`, "--shell", "--", `echo the summary; : >"$ROUSE_RESULT"; `+latch.Wait())
		h.Write("a.txt", "2")
		latch.Open()
		h.Done(id)
		own := at(inbox, "tasks/"+string(id))
		_, body := fetch(t, http.MethodGet, own, nil, nil)
		require.Contains(t, body, "empty, 0 bytes")
		require.Contains(t, body, "accept-"+string(id))
		require.NoError(t, os.Remove(filepath.Join(h.State, "tasks", string(id), "result")))
		rig.Eventually(t, "the card to say that it is missing", func() bool {
			_, body = fetch(t, http.MethodGet, own, nil, nil)
			return strings.Contains(body, "missing, as the job wrote no")
		})
		require.NotContains(t, body, "accept-"+string(id))
	})

	t.Run("refreshing runs no probe, and loading the page does", func(t *testing.T) {
		h := h.For(t)
		latch, probed := h.Latch(), h.Path("probed")
		h.Write("value", "1")
		id := h.Run("--probe", "echo >> "+probed+"; cat value", "--apply", "true", "--shell", "--", latch.Wait())
		h.Write("value", "2")
		latch.Open()
		require.True(t, h.Done(id).AwaitsDecision())
		before, began := len(h.Read(probed)), time.Now()
		for range 5 {
			for _, path := range []string{"", "tasks?show=waiting", "tasks/" + string(id)} {
				_, body := fetch(t, http.MethodGet, at(inbox, path), nil, map[string]string{"Rouse-Refresh": "-"})
				require.Contains(t, body, id)
			}
		}
		require.LessOrEqual(t, len(h.Read(probed)), before+int(time.Since(began)/(15*time.Second)))
		h.Write("value", "1")
		rig.Eventually(t, "a fresh verdict", func() bool {
			_, body := fetch(t, http.MethodGet, inbox, nil, nil)
			return strings.Contains(body, "is now as it was")
		})
	})

	t.Run("an unknown task is explained", func(t *testing.T) {
		status, body := fetch(t, http.MethodGet, at(inbox, "tasks/%3Cb%3E"), nil, nil)
		require.Equal(t, http.StatusNotFound, status)
		require.Contains(t, body, "no such task")
		require.NotContains(t, body, "<b>")
	})
}
