package page

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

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
	accept, shown := at(inbox, "tasks/"+string(waiting)+"/accept"), url.Values{"reasons": {`["a.txt changed"]`}}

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

	t.Run("accept takes a POST with the reasons that were shown", func(t *testing.T) {
		status, _ := fetch(t, http.MethodGet, accept, nil, nil)
		require.Equal(t, http.StatusMethodNotAllowed, status)
		status, _ = fetch(t, http.MethodPost, accept, nil, nil)
		require.Equal(t, http.StatusBadRequest, status)

		h.Write("b.txt", "2")
		// The second time, the latest notice has the new reason too. The old screen still does not.
		for range 2 {
			_, said := fetch(t, http.MethodPost, accept, shown, nil)
			require.Contains(t, said, "more has changed")
			h.Done(waiting)
		}
		fetch(t, http.MethodPost, at(inbox, "tasks/"+string(waiting)+"/read"), nil, nil)
		require.True(t, h.Done(waiting).AwaitsDecision())
		require.False(t, h.Exists("applied"))
	})

	t.Run("only opening a result marks it as read", func(t *testing.T) {
		id := h.With("API_TOKEN=made-up-token-12345").Run("--shell", "--", `echo "<b>$API_TOKEN"`)
		h.Done(id)
		own := rig.JSON[api.UIReply](h, "ui", string(id)[:6]).Inbox
		for _, address := range []string{inbox, at(inbox, "tasks?show=inbox"), at(inbox, "tasks/"+string(id)+"/log"), own} {
			status, body := fetch(t, http.MethodGet, address, nil, map[string]string{"Rouse-Unseen": map[bool]string{true: "1"}[address == own]})
			require.Equal(t, http.StatusOK, status)
			require.NotContains(t, body, "made-up-token")
			require.Contains(t, inInbox(h), id)
		}
		_, body := fetch(t, http.MethodGet, own, nil, nil)
		require.Contains(t, body, "Sent to recorder")
		require.NotContains(t, inInbox(h), id)
	})

	t.Run("an unknown task is explained", func(t *testing.T) {
		status, body := fetch(t, http.MethodGet, at(inbox, "tasks/%3Cb%3E"), nil, nil)
		require.Equal(t, http.StatusNotFound, status)
		require.Contains(t, body, "no such task")
		require.NotContains(t, body, "<b>")
	})
}
