package scope

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyALoginsOwnScopeCountsAsOne(t *testing.T) {
	require.True(t, inLoginSession("0::/user.slice/user-1000.slice/session-3.scope\n"))
	require.True(t, inLoginSession("2:cpu:/\n1:name=systemd:/user.slice/user-0.slice/session-c1.scope\n"))
	require.False(t, inLoginSession("0::/user.slice/user-1000.slice/user@1000.service/app.slice/vte-spawn-1.scope\n"))
	require.False(t, inLoginSession(""))
}

func TestWithoutSystemdNothingHappens(t *testing.T) {
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	require.NoError(t, Enter("job"))
}

func TestAManagerThatIsGoneIsAnError(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "systemd"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "systemd", "private"), nil, 0o600))
	require.ErrorContains(t, start(filepath.Join(dir, "systemd", "private"), "rouse-job.scope"), "private")
}
