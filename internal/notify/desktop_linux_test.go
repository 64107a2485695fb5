//go:build outside

package notify

import (
	"bufio"
	"cmp"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
)

func init() {
	for name, abilities := range map[string][]string{"desktop": {"body"}, "desktop with markup": {"body", "body-markup"}} {
		subjects[name] = subject{screen: func(t *testing.T, r *receiver) Screen {
			t.Helper()
			desktop := privateBus(t)
			popUps{t: t, receiver: r, abilities: abilities}.start(desktop)
			return desktop
		}}
	}
}

// privateBus starts a bus on which nothing can be activated.
func privateBus(t *testing.T) Desktop {
	t.Helper()
	// A test's own directory can be too long for a socket.
	dir, err := os.MkdirTemp("", "bus")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	config := filepath.Join(dir, "bus.conf")
	require.NoError(t, os.WriteFile(config, []byte(`<busconfig><listen>unix:path=`+dir+`/bus</listen><auth>EXTERNAL</auth><policy context="default">
		<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`), 0o600))
	tools := cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools"))
	daemon := exec.CommandContext(t.Context(), filepath.Join(tools, "channels", "bin", "dbus-daemon"), "--config-file", config, "--nofork", "--print-address")
	daemon.Env = []string{}
	out, err := daemon.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, daemon.Start(), "run .ci/install-channels")
	t.Cleanup(func() { _ = daemon.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return Desktop{Env: program.Env{"XDG_RUNTIME_DIR=" + dir}}
}

// popUps is a notification service.
type popUps struct {
	t         *testing.T
	receiver  *receiver
	abilities []string
}

func (p popUps) start(desktop Desktop) {
	bus, err := desktop.connect(p.t.Context())
	require.NoError(p.t, err)
	require.NoError(p.t, bus.Export(p, notificationsPath, notifications))
	_, err = bus.RequestName(notifications, dbus.NameFlagDoNotQueue)
	require.NoError(p.t, err)
}

func (p popUps) GetCapabilities() ([]string, *dbus.Error) { return p.abilities, nil }

func (p popUps) Notify(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	if strings.HasSuffix(p.abilities[len(p.abilities)-1], "markup") {
		assert.NotContains(p.t, body, "<")
		body = html.UnescapeString(body)
	}
	if p.receiver.take(received{text: title + "\n" + body}) != accepting {
		return 0, &dbus.ErrMsgInvalidArg
	}
	return 1, nil
}

func TestDesktopIsPresentOnlyWithAService(t *testing.T) {
	require.False(t, Desktop{}.Present(t.Context()))
	desktop := privateBus(t)
	require.False(t, desktop.Present(t.Context()))
	popUps{t: t}.start(desktop)
	require.True(t, desktop.Present(t.Context()))
}
