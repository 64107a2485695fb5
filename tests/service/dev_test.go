package service

import (
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/dev"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/testapp"
)

// runDev starts `starter dev`, and returns what it prints.
func runDev(h *rig.Home, listen, appURL string) (printed dev.Service, stop func()) {
	h.T.Helper()
	command := exec.Command(filepath.Join(rig.Bin, "starter"), "--json", "dev", "--listen", listen, "--app", appURL)
	command.Dir, command.Env, command.Stderr = h.Work, h.Env, os.Stderr
	stdout, err := command.StdoutPipe()
	require.NoError(h.T, err)
	require.NoError(h.T, command.Start())
	stop = sync.OnceFunc(func() {
		_ = command.Process.Signal(os.Interrupt)
		assert.NoError(h.T, command.Wait())
	})
	h.T.Cleanup(stop)
	require.NoError(h.T, json.NewDecoder(stdout).Decode(&printed))
	return printed, stop
}

func TestDevKeepsItsSecretsAndServesThePage(t *testing.T) {
	t.Parallel()
	// The user's own settings for another service, or for a cluster, are not those of the app.
	h, web, listen := rig.New(t).With("ROUSE_URL=http://127.0.0.1:1", "TEMPORAL_ADDRESS=127.0.0.1:1"), testapp.New(t), rig.FreeAddress(t)
	first, stop := runDev(h, listen, web.URL)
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
	second, _ := runDev(h, listen, web.URL)
	require.Equal(t, first, second)
	require.NoFileExists(t, filepath.Join(h.State, "ledger.db"), "the user's own inbox is left alone")
}
