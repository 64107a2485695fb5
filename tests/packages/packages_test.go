//go:build outside

package packages

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// The older version sorts after the newer one as text.
const older, newer = "0.9.0", "0.10.0"

var platform = "rouse-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

// way is one way to install Rouse. Its shell lines get the version as $V, the packages in $DIST, and an empty directory as $P.
type way struct{ install, path, remove string }

var ways = map[string]way{
	// The upgrade takes the old directory away, as Homebrew's does.
	"archive": {`rm -rf $P/*; mkdir $P/$V; tar -xzf $DIST/rouse_${V}_linux_*.tar.gz -C $P/$V; ln -s $V/bin $P/bin`, "bin", `rm -r $P/*`},
	"deb": {
		`mkdir -p $P/var/lib/dpkg; dpkg --root=$P --log=/dev/null --force-not-root --force-bad-path -i $DIST/rouse_${V}_*.deb`, "usr/bin",
		`dpkg --root=$P --log=/dev/null --force-not-root --force-bad-path --purge rouse; rm -r $P/var`,
	},
	"npm, this platform's package": {`npm install -g $DIST/` + platform + `-$V.tgz`, "bin", `npm uninstall -g ` + platform},
	"npm, one name":                {`npm install -g $DIST/rouse-cli-$V.tgz`, "bin", `npm uninstall -g rouse-cli`},
	"wheel": {
		`[ -d $P/bin ] || python3 -m venv --without-pip $P; pip --python $P/bin/python install --no-index --no-cache-dir $DIST/rouse_cli-$V-*.whl`, "bin",
		`pip --python $P/bin/python uninstall -y rouse-cli`,
	},
}

func TestEachPackageInstallsUpgradesAndGoes(t *testing.T) {
	dist := t.TempDir()
	var builds []*exec.Cmd
	for _, version := range []string{older, newer} {
		build := exec.Command(filepath.Join(rig.Root(), "packaging", "dist"))
		build.Env, build.Stderr = append(os.Environ(), "TARGETS=here", "DIST="+dist, "VERSION="+version), os.Stderr
		require.NoError(t, build.Start())
		builds = append(builds, build)
	}
	for _, build := range builds {
		assert.NoError(t, build.Wait(), "run .ci/install-packagers")
	}
	require.FileExists(t, dist+"/rouse.rb")
	require.FileExists(t, dist+"/rouse-sdk-"+newer+".tgz")
	require.FileExists(t, dist+"/rouse_sdk-"+newer+"-py3-none-any.whl")
	registry := serveRegistry(t, dist)
	for name, w := range ways {
		t.Run(name, func(t *testing.T) { newUser(t, w, dist, registry).livesWith(w) })
	}
}

// serveRegistry stands in for npm's, and has only this platform's package.
func serveRegistry(t *testing.T, dist string) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/files/", http.StripPrefix("/files/", http.FileServer(http.Dir(dist))))
	mux.HandleFunc("/"+platform, func(w http.ResponseWriter, r *http.Request) {
		versions := map[string]any{}
		for _, version := range []string{older, newer} {
			tarball := fmt.Sprintf("http://%s/files/%s-%s.tgz", r.Host, platform, version)
			versions[version] = map[string]any{"name": platform, "version": version, "dist": map[string]string{"tarball": tarball}}
		}
		assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{"name": platform, "versions": versions}))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// user has a fresh home, the package managers, and no Go.
type user struct{ *rig.Home }

func newUser(t *testing.T, w way, dist, registry string) user {
	t.Helper()
	cache, err := os.UserHomeDir()
	require.NoError(t, err)
	tools := filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), cache+"/.cache/rouse-tools"), "packagers", "bin")
	h := rig.New(t)
	require.NoError(t, os.Mkdir(h.Path("prefix"), 0o755))
	h.Bin = h.Path("prefix", w.path)
	h.Env = h.With(
		"PATH="+h.Bin+":"+tools+":/usr/bin:/bin:/usr/sbin", "P="+h.Path("prefix"), "DIST="+dist, "npm_config_prefix="+h.Path("prefix"),
		"npm_config_registry="+registry, "npm_config_cache="+h.Path("npm"), "npm_config_ignore_scripts=true", "npm_config_audit=false", "npm_config_update_notifier=false",
	).Env
	return user{h}
}

func (u user) workerVersion() string {
	return rig.JSON[api.StatusReply](u.Home, "daemon", "status").Version
}

func (u user) livesWith(w way) {
	t := u.T
	began := time.Now()
	u.With("V=" + older).Shell(w.install)
	assert.Contains(t, u.Notice(u.Run("--", "echo", "it works"), task.NoticeResult).Text, "it works")
	t.Logf("from the file to a notice: %.1f s", time.Since(began).Seconds())
	assert.Equal(t, "starter version v"+older, strings.TrimSpace(u.Shell("rouse --version")))
	u.Shell("! command -v worker")
	assert.Contains(t, u.Must("daemon", "run", "--version").Stdout, "worker v"+older)

	u.Must("setup", "claude")
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	require.NoError(t, json.Unmarshal([]byte(u.Read(u.Path("user", ".claude", "settings.json"))), &settings))
	prompt := `echo '{"hook_event_name":"UserPromptSubmit","session_id":"s1","prompt":"hi"}' | (` + settings.Hooks["UserPromptSubmit"][0].Hooks[0].Command + `)`

	t.Log("an upgrade under a running job")
	latch := u.Latch()
	id := u.Run("--session", "s1", "--shell", "--", latch.Wait()+"; echo it went on")
	latch.Reached()
	u.With("V=" + newer).Shell(w.install)
	u.Must("list")
	assert.Equal(t, "v"+newer, u.workerVersion())
	latch.Open()
	assert.Contains(t, u.Notice(id, task.NoticeResult).Text, "it went on")
	u.Done(id)

	t.Log("the package goes, as with a cleared cache, and the agent's copy does not")
	u.Shell(w.remove)
	rig.Eventually(t, "the hook offers the result", func() bool {
		return regexp.MustCompile(`\.local/share/rouse/starter'? show ` + string(id)).MatchString(u.Shell(prompt))
	})
	u.Bin = u.Path("user", ".local", "share", "rouse")
	assert.Contains(t, u.Must("version").Stdout, "v"+newer)
	assert.Contains(t, u.Must("run", "--wait", "--", "echo", "still here").Stdout, "still here")

	u.Must("setup", "--remove")
	assert.Empty(t, u.Shell(prompt), "a hook whose program is gone says nothing, and exits 0")
	rig.Eventually(t, "no process is left", func() bool { return len(u.Processes()) == 0 })
	assert.Empty(t, u.find(u.Path("user"), func(_ string, entry fs.DirEntry) bool { return !entry.IsDir() }))
	assert.Empty(t, u.find(u.Path("prefix"), func(path string, entry fs.DirEntry) bool {
		return !entry.IsDir() && (strings.Contains(path, "rouse") || strings.Contains(path, "starter"))
	}))
}

func (u user) find(root string, matches func(string, fs.DirEntry) bool) (found []string) {
	require.NoError(u.T, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && matches(path, entry) {
			found = append(found, path)
		}
		return err
	}))
	return found
}
