//go:build outside

package cluster

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

const (
	module    = "github.com/rouse/rouse"
	newestSDK = "v1.53.0"
)

// published is the work tree as a git repository elsewhere, which stands in for the module's address.
type published struct {
	dir, commit string
	env         []string
}

func publish(t *testing.T) published {
	t.Helper()
	h := rig.New(t)
	succeed(t, h, "sh", "-ec", `git -C "$0" ls-files -coz --exclude-standard | tar -C "$0" --null -T - --ignore-failed-read -cf - | tar -xf - --no-same-owner`, rig.Root())
	h.Repo(nil)
	p := published{dir: h.Work, commit: strings.TrimSpace(h.Shell("git rev-parse HEAD"))}
	p.env = append(os.Environ(), "GOPRIVATE="+module, "GOWORK=off",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+h.Work+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	// The module cache is shared, since another would mean a cold build. This version leaves it again.
	cache := output(t, exec.Command("go", "env", "GOMODCACHE"))
	t.Cleanup(func() {
		const forget = `set -- "$0/$1"@*-"$2" "$0/cache/download/$1/@v/"*-"$2".*; chmod -R u+w "$@"; rm -rf "$@"`
		_ = exec.Command("sh", "-c", forget, cache, module, p.commit[:12]).Run()
	})
	return p
}

func (p published) runGo(t *testing.T, dir string, variables []string, args ...string) {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, slices.Concat(p.env, variables)
	output(t, cmd)
}

// runsTheReadmesTask uses the binaries in bin, and none of the rig's.
func runsTheReadmesTask(t *testing.T, bin string) {
	t.Helper()
	h := rig.New(t).With("PATH=" + bin + ":" + os.Getenv("PATH"))
	h.Repo(map[string]string{"file": "text"})
	succeed(t, h, filepath.Join(bin, "starter"), "run", "--id", "readme", "--wait", "--", "git", "log", "-1", "--oneline")
	notice := h.Notice("readme", task.NoticeResult)
	require.Equal(t, strings.TrimSpace(h.Shell("git log -1 --oneline")), notice.Task.Tail)
	require.Contains(t, notice.Text, "[applicable]")
	require.Contains(t, h.Processes()[h.WorkerPID()], bin)
}

func TestOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	source := publish(t)
	version := "@" + source.commit

	t.Run("a module imports the plugin", func(t *testing.T) {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(source.dir, "examples", "host"))))
		source.runGo(t, dir, nil, "mod", "init", "example.com/host")
		source.runGo(t, dir, nil, "get", module+version, "go.temporal.io/sdk@"+newestSDK)
		source.runGo(t, dir, nil, "build", "-mod=mod", "-ldflags=-s -w", "-o", "host", ".")
		built, err := buildinfo.ReadFile(filepath.Join(dir, "host"))
		require.NoError(t, err)
		require.Contains(t, built.String(), "go.temporal.io/sdk\t"+newestSDK)
		require.Contains(t, built.String(), source.commit[:12])
		require.NotRegexp(t, `go\.temporal\.io/server|sqlite|viper`, built.String())

		said := succeed(t, devServer(t).home(t), filepath.Join(dir, "host"), "expr", "6", "*", "7")
		require.Contains(t, said, "succeeded (exit 0)")
		require.Contains(t, said, "\n42\n")
	})

	t.Run("go install", func(t *testing.T) {
		bin := t.TempDir()
		source.runGo(t, bin, []string{"GOBIN=" + bin}, "install", "-ldflags=-s -w", module+"/starter"+version, module+"/worker"+version)
		runsTheReadmesTask(t, bin)
	})
}
