//go:build outside

package cluster

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

type composeService struct {
	Image, User, Restart string
	Profiles             []string
	Ports                []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct {
		Type, Source string
		ReadOnly     bool `json:"read_only"`
	}
	Healthcheck struct{ Test []string }
}

const pinned = `^[a-z/-]+:\d+\.\d+`

// No engine runs the file. TestThreeReplicas… runs its topology and its scripts natively.
func TestComposeFile(t *testing.T) {
	t.Parallel()
	validate := exec.Command(tool(t, "cluster/compose/bin/docker-compose"), "--profile", "ui", "config", "--format", "json")
	validate.Dir, validate.Env = rig.Root(), []string{"HOME=" + t.TempDir()}
	var project struct{ Services map[string]composeService }
	require.NoError(t, json.Unmarshal([]byte(output(t, validate)), &project))

	for _, name := range []string{"postgres", "temporal", "ui", "worker"} {
		require.NotEmpty(t, project.Services[name].Healthcheck.Test, name)
	}
	require.NotEmpty(t, project.Services["ui"].Profiles, "any web page can read the UI, so it must not start unasked")
	for name, service := range project.Services {
		if name != "worker" {
			require.Regexp(t, pinned, service.Image)
		}
		require.NotContains(t, []string{"", "0", "root"}, service.User, name)
		for _, port := range service.Ports {
			require.Equal(t, "127.0.0.1", port.HostIP, name)
		}
		for _, volume := range service.Volumes {
			require.NotEmpty(t, volume.Source, "%s has a volume with no name", name)
			if volume.Type == "bind" {
				require.True(t, volume.ReadOnly, name)
				require.DirExists(t, volume.Source)
			}
		}
	}
	server := output(t, exec.Command("go", "list", "-m", "-f", "{{.Version}}", "go.temporal.io/server"))
	require.Equal(t, "temporalio/server:"+strings.TrimPrefix(server, "v"), project.Services["temporal"].Image, "the tests run another server")

	dockerfile, err := os.ReadFile(filepath.Join(rig.Root(), "Dockerfile"))
	require.NoError(t, err)
	stages := regexp.MustCompile(`(?m)^FROM (\S+)`).FindAllStringSubmatch(string(dockerfile), -1)
	require.Contains(t, stages[0][1], "golang:"+output(t, exec.Command("go", "list", "-m", "-f", "{{.GoVersion}}")))
	require.Regexp(t, pinned, stages[1][1])
	require.Contains(t, string(dockerfile), "\nUSER "+project.Services["worker"].User+"\n")
}

func TestComposesWorkerConfig(t *testing.T) {
	t.Parallel()
	c := devServer(t)
	h := c.home(t, "ROUSE_CONFIG="+filepath.Join(rig.Root(), "deploy/rouse/config.yaml"))
	serve(t, h)
	ended := submit(t, inproc.Dial(t, c.options()), "rouse", "", `{"argv": ["echo", "hello"]}`)
	require.Equal(t, "hello", ended.Tail)
	var notice task.Notice
	require.NoError(t, json.Unmarshal([]byte(h.Read(filepath.Join(h.State, "notices.jsonl"))), &notice))
	require.Equal(t, ended.ID, notice.Task.ID)
}
