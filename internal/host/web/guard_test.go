package web

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	chrome = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	safari = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Safari/605.1.15"
)

var kept = address{Port: 4000, Secret: "kept"}

type headers map[string]string

var echoRequest = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "served %s%s", r.RequestURI, r.Header.Get("Cookie"))
})

func send(h http.Handler, method, address string, extra headers) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, address, nil)
	r.URL.Scheme, r.URL.Host = "", ""
	for name, value := range extra {
		r.Header.Set(name, value)
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func TestGuardAdmitsOnlyTheOwner(t *testing.T) {
	g, other := newGuard(kept, echoRequest), newGuard(address{4000, "another"}, echoRequest)
	earlier := "http://" + newGuard(kept, echoRequest).privateHost
	numeric, private := "http://127.0.0.1:4000", "http://"+g.privateHost
	token, cookie := "/p?token="+g.token, "rouse-4000="+g.token

	for name, c := range map[string]struct {
		address string
		headers headers
		want    int
	}{
		"script with the token":             {numeric + token, nil, 200},
		"our page":                          {private + "/p", headers{"Cookie": cookie, "Origin": private, "Sec-Fetch-Site": "same-origin"}, 200},
		"our form":                          {private + "/p", headers{"Cookie": cookie, "Origin": "null", "Sec-Fetch-Site": "same-origin"}, 200},
		"no token":                          {numeric + "/p", headers{"Sec-Fetch-Dest": "document"}, 401},
		"empty token":                       {numeric + "/p?token=", nil, 401},
		"another home's token":              {numeric + "/p?token=" + other.token, nil, 401},
		"another home's cookie":             {private + "/p", headers{"Cookie": "rouse-4000=" + other.token}, 401},
		"cookie on a shared host":           {numeric + "/p", headers{"Cookie": cookie}, 401},
		"rebound name":                      {"http://site.example:4000" + token, nil, 403},
		"another home's name":               {"http://" + other.privateHost + token, nil, 401},
		"script left under an earlier name": {earlier + "/p", headers{"Cookie": cookie, "Sec-Fetch-Site": "same-origin"}, 410},
		"the same, with a stolen token":     {earlier + token, headers{"Sec-Fetch-Site": "same-origin"}, 401},
		"script left on the shared host":    {numeric + token, headers{"Cookie": cookie, "Sec-Fetch-Site": "same-origin", "Sec-Fetch-Dest": "empty", "User-Agent": safari}, 401},
		"earlier name, not signed in":       {earlier + "/p", headers{"Sec-Fetch-Dest": "document"}, 401},
		"another port":                      {"http://127.0.0.1:4001" + token, nil, 403},
		"another origin":                    {numeric + token, headers{"Origin": "http://127.0.0.1:4001"}, 403},
		"sandboxed page":                    {private + "/p", headers{"Cookie": cookie, "Origin": "null"}, 403},
		"page on another port":              {private + "/p", headers{"Cookie": cookie, "Sec-Fetch-Site": "same-site"}, 403},
		"link without the token":            {private + "/p", headers{"Cookie": cookie, "Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403},
		"frame, even with a token":          {numeric + token, headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403},
	} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			t.Run(method+" "+name, func(t *testing.T) {
				w := send(g, method, c.address, c.headers)
				require.Equal(t, c.want, w.Code)
				require.Equal(t, c.want == http.StatusOK, w.Body.String() == "served /p", w.Body.String())
				require.Equal(t, "DENY", w.Header().Get("X-Frame-Options"))
				require.Equal(t, "no-referrer", w.Header().Get("Referrer-Policy"))
				answer := fmt.Sprint(w.Header(), w.Body)
				require.NotContains(t, answer, g.token)
				require.NotContains(t, answer, g.privateHost)
				require.Equal(t, c.want == http.StatusOK || c.want == http.StatusGone, strings.Contains(answer, g.proof))
			})
		}
	}
}

func TestBrowserTradesTheTokenForACookie(t *testing.T) {
	g := newGuard(kept, echoRequest)
	s := Server{guard: g}
	for _, path := range []string{"/", "/rouse/?q=a%20b&z=1", "//site.example/x", WorkflowPath("n s", "a/b?c#d%")} {
		for site, onward := range map[string]string{"none": "Location", "cross-site": "Refresh"} {
			tab := headers{"Sec-Fetch-Dest": "document", "Sec-Fetch-Site": site, "User-Agent": chrome}
			bare, query, _ := strings.Cut(path, "?")
			first := send(g, http.MethodGet, strings.TrimSuffix(s.URL(bare)+"&"+query, "&"), tab)
			require.Empty(t, first.Header().Get("Set-Cookie"), "every server on 127.0.0.1 would be sent it")

			second := send(g, http.MethodGet, first.Header().Get("Location"), tab)
			require.Equal(t, "rouse-4000="+g.token+"; Path=/; Max-Age=34560000; HttpOnly; SameSite=Strict", second.Header().Get("Set-Cookie"))
			target := strings.TrimPrefix(second.Header().Get(onward), "0; url=")
			require.Equal(t, "http://"+g.privateHost+path, target)
			require.Equal(t, "served "+path, send(g, http.MethodGet, target, headers{"Cookie": "rouse-4000=" + g.token}).Body.String())
		}
	}
}

func TestSafariNeedsNoHostName(t *testing.T) {
	g := newGuard(kept, echoRequest)
	const page = "http://127.0.0.1:4000/p"
	for _, tab := range []headers{{"Sec-Fetch-Dest": "document", "Sec-Fetch-Site": "none"}, {"Accept": "text/html,*/*"}} {
		tab["User-Agent"] = safari
		first := send(g, http.MethodGet, page+"?token="+g.token, tab).Header()
		require.Equal(t, page, first.Get("Location")+strings.TrimPrefix(first.Get("Refresh"), "0; url="))
		tab["Cookie"], _, _ = strings.Cut(first.Get("Set-Cookie"), ";")
		require.NotContains(t, tab["Cookie"], g.token, "every server on 127.0.0.1 is sent it")
		require.Equal(t, "served /p", send(newGuard(kept, echoRequest), http.MethodGet, page, tab).Body.String(), "after a restart")
	}
}

func TestATicketSignsInOnce(t *testing.T) {
	g := newGuard(kept, echoRequest)
	once := send(g, http.MethodPost, "http://127.0.0.1:4000/p?token="+g.token+".KEY", headers{"Rouse-Ticket": "1"}).Body.String()
	require.NotRegexp(t, g.token+"|KEY", once)
	require.Equal(t, http.StatusUnauthorized, send(g, http.MethodGet, once, nil).Code, "it is only for a tab")
	tab := headers{"Sec-Fetch-Dest": "document", "User-Agent": chrome}
	require.Equal(t, "http://"+g.privateHost+"/p?token="+g.token, send(g, http.MethodGet, once, tab).Header().Get("Location"))
	require.Equal(t, http.StatusUnauthorized, send(g, http.MethodGet, once, tab).Code)
}

func TestServesPagesBesideTheUI(t *testing.T) {
	ui, err := temporalUI(nil, "jobs")
	require.NoError(t, err)
	at, listeners, err := listenAt(filepath.Join(t.TempDir(), "address"), true, slog.Default())
	require.NoError(t, err)
	s := serve(at, listeners, routes(ui, echoRequest), slog.Default())
	defer s.Close()

	for path, want := range map[string]string{
		"/rouse/inbox":            "served /rouse/inbox",
		WorkflowPath("jobs", "x"): `<div id="svelte">`,
		"/api/v1/settings":        `"BatchActionsDisabled":true`,
	} {
		response, err := http.Get(s.URL(path))
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Contains(t, string(body), want)
		require.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'self'")
	}
}
