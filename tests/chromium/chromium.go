// Package chromium starts a real Chromium for a test. It can reach nothing but loopback.
package chromium

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// Start returns a browser, which ends with the test.
func Start(t *testing.T, h *rig.Home) *rod.Browser {
	t.Helper()
	tools := cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools"))
	chromium := launcher.New().Bin(filepath.Join(tools, "browser", "chromium")).Leakless(false).NoSandbox(true).
		Env("HOME="+h.Path("user"), "PATH="+os.Getenv("PATH")).UserDataDir(h.Path("chromium")).
		Set("disable-gpu").Set("hide-scrollbars").Set("disable-component-update").Set("no-proxy-server").
		Set("host-resolver-rules", "MAP *.localhost 127.0.0.1, MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	control, err := chromium.Launch()
	require.NoError(t, err, "run .ci/install-browser")
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	return rod.New().ControlURL(control).WithPanic(func(cause any) { t.Fatal(cause) }).MustConnect()
}
