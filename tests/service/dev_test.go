package service

import (
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/testapp"
)

func TestDevKeepsItsSecretsAndServesThePage(t *testing.T) {
	t.Parallel()
	// The user's own settings for another service, or for a cluster, are not those of the app.
	h, web, listen := rig.New(t).With("ROUSE_URL=http://127.0.0.1:1", "TEMPORAL_ADDRESS=127.0.0.1:1"), testapp.New(t), rig.FreeAddress(t)
	first, stop := h.Dev(listen, web.URL)
	web.Secret = first.Secret
	web.On(api.CallJob, answers(`{"result": 1}`))
	status, reply := server{Home: h, url: first.URL}.post("Bearer "+first.Token, "run", `{"spec": {"id": "a", "owner": "ada", "call": {"job": "tidy"}}}`)
	require.Equal(t, http.StatusOK, status, reply)
	web.Await(api.CallNotice, "a", 1)

	jar, _ := cookiejar.New(nil)
	page, err := (&http.Client{Jar: jar}).Get(first.Page)
	require.NoError(t, err)
	defer page.Body.Close()
	require.Equal(t, http.StatusOK, page.StatusCode)

	taken := h.For(t).Starter("dev", "--listen", listen)
	require.NotZero(t, taken.Code)
	require.Contains(t, taken.Stderr, "--listen")
	require.Contains(t, h.Starter("dev", "--app", "localhost:3000").Stderr, "not an address")

	stop()
	second, _ := h.Dev(listen, web.URL)
	require.Equal(t, first, second)
	require.NoFileExists(t, filepath.Join(h.State, "ledger.db"), "the user's own inbox is left alone")
}
