// Package privacy tests that only the owner can start, read or steer tasks, and
// that the config's secrets stay in the config.
package privacy

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestConfigSecretsStayInTheConfig(t *testing.T) {
	t.Parallel()
	const (
		path, query, signing = "Zq8Lr3Vn6Xt1Bk9Wd", "Hs4Jm7Pc2Yf5Ga8Ne", "Qw7Er4Ty1Ui8Op5As2Df9Gh6Jk3Lz0Xc"
		password, topic      = "Vb6Nm3Kx9Rt2Sw5Ud", "Tp1Ck4Mz7Fy3Lq6Ha"
	)
	// A service's error may quote the request, and a broken connection's error quotes the address.
	quoting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, pass, _ := r.BasicAuth()
		http.Error(w, fmt.Sprintf("cannot serve %s to %s:%s", r.URL, user, pass), http.StatusBadGateway)
	}))
	defer quoting.Close()
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dropping.Close()

	h := rig.New(t)
	hook := func(server *httptest.Server, indent string) string {
		return fmt.Sprintf("webhook: %s/%s?key=%s\n%ssecret: whsec_%s\n", server.URL, path, query, indent, signing)
	}
	ntfy := func(server *httptest.Server) string {
		return fmt.Sprintf("url: ntfy://me:%s@%s/%s?scheme=http\n", password, server.Listener.Addr(), topic)
	}
	h.Configure("  - " + strings.Join([]string{hook(quoting, "    "), hook(dropping, "    "), ntfy(quoting), ntfy(dropping)}, "  - ") + "wake:\n  " + hook(quoting, "  "))

	latch := h.Latch()
	id := h.Run("--session", "s", "--shell", latch.Wait()+`; cat "$ROUSE_CONFIG"`)
	latch.Reached()
	ui, err := url.Parse(rig.JSON[api.UIReply](h, "ui").Temporal)
	require.NoError(t, err)
	seen := map[string]string{"the process list": fmt.Sprint(h.Processes())}
	latch.Open()
	h.Await(id, "failing on four channels", func(t task.Task) bool { return len(t.Undelivered()) == 4 })

	for _, args := range [][]string{
		{"show", string(id)}, {"show", "--json", string(id)}, {"logs", string(id)}, {"inbox"}, {"list", "--json"}, {"daemon", "status"}, {"run", "--notify", "inbox", "--", "true"},
	} {
		result := h.Must(args...)
		seen[fmt.Sprint(args)] = result.Stdout + result.Stderr
	}
	require.Contains(t, seen["[daemon status]"], "has been failing")
	seen["the history"], seen["the notice"] = h.History(id), fmt.Sprintf("%+v", h.Notice(id, task.NoticeResult))
	require.NoError(t, filepath.WalkDir(h.State, func(name string, entry fs.DirEntry, err error) error {
		// The job's own log is raw, and the last good config is a copy.
		if err == nil && entry.Type().IsRegular() && !slices.Contains([]string{string(id), home.Configs}, filepath.Base(filepath.Dir(name))) {
			seen[name] = h.Read(name)
		}
		return err
	}))
	h.Configure("  - url: nonsense://me:" + password + "@host/" + topic + "\n  - webhook: '%" + path + "'\n    secret: " + signing)
	refused := h.Starter("run", "--", "true")
	require.NotZero(t, refused.Code)
	seen["a config's error"] = refused.Stderr

	for where, text := range seen {
		for _, secret := range []string{path, query, signing, password, topic, ui.Query().Get("token")} {
			if at := strings.Index(text, secret); at >= 0 {
				t.Errorf("%s holds %s: %q", where, secret, text[max(0, at-120):at])
			}
		}
	}
}
