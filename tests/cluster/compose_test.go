//go:build outside

package cluster

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/testapp"
)

type composeService struct {
	Image, User, Restart string
	StopGracePeriod      string `json:"stop_grace_period"`
	Environment          map[string]string
	Command              []string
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

type composeProject struct {
	Services map[string]composeService
	Configs  map[string]struct{ Content string }
}

const storePassword = "made-up 'store' password"

func composeConfig(t *testing.T, variables ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(tool(t, "cluster/compose/bin/docker-compose"), "--env-file", os.DevNull, "--profile", "*", "config", "--format", "json")
	cmd.Dir, cmd.Env = rig.Root(), append([]string{"HOME=" + t.TempDir()}, variables...)
	return cmd
}

var composeSecrets = []string{"POSTGRES_PASSWORD=made-up", "ROUSE_STORE_PASSWORD=" + storePassword, "ROUSE_TOKEN=" + token}

func readCompose(t *testing.T, variables ...string) (project composeProject) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(output(t, composeConfig(t, slices.Concat(composeSecrets, variables)...))), &project))
	return project
}

// No engine runs the file. TestThreeReplicas… and TestComposesReplicas run its scripts and its config natively.
func TestComposeFile(t *testing.T) {
	t.Parallel()
	for i, secret := range composeSecrets {
		said, err := composeConfig(t, slices.Delete(slices.Clone(composeSecrets), i, i+1)...).CombinedOutput()
		name, _, _ := strings.Cut(secret, "=")
		require.Error(t, err, "%s must have no default", name)
		require.Contains(t, string(said), name)
	}
	project := readCompose(t)
	for _, name := range []string{"postgres", "temporal", "worker", "worker-2"} {
		require.NotEmpty(t, project.Services[name].Healthcheck.Test, name)
	}
	require.NotEqual(t, project.Services["worker"].Volumes, project.Services["worker-2"].Volumes, "each replica needs its own home")
	for name, service := range project.Services {
		if !strings.HasPrefix(name, "worker") {
			require.Regexp(t, pinned, service.Image)
			require.Empty(t, service.Ports, "%s has no lock, so it must not be published", name)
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

func TestComposeLetsAppliesEndAndItsPoolsFit(t *testing.T) {
	t.Parallel()
	project := readCompose(t)
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		require.NoError(t, err)
		return n
	}
	const temporalServices, beyondThePool, postgresTakes, keptForItsOwner = 4, 3, 100, 3
	temporal := project.Services["temporal"].Environment
	connections := temporalServices * (number(temporal["SQL_MAX_CONNS"]) + number(temporal["SQL_VIS_MAX_CONNS"]))
	for _, name := range []string{"worker", "worker-2"} {
		grace, err := time.ParseDuration(project.Services[name].StopGracePeriod)
		require.NoError(t, err)
		require.Greater(t, grace, 10*time.Minute, "an apply may take that long")
		connections += beyondThePool + number(regexp.MustCompile(`pool_max_conns=(\d+)`).FindStringSubmatch(project.Configs["rouse"].Content)[1])
	}
	require.LessOrEqual(t, connections, postgresTakes-keptForItsOwner)
}

func TestComposesReplicas(t *testing.T) {
	t.Parallel()
	web := testapp.New(t)
	project, database := readCompose(t, "ROUSE_APP_URL="+web.URL, "ROUSE_SECRET="+web.Secret), postgrestest.Start(t)
	// Compose runs it at every start.
	for range 2 {
		command := project.Services["store"].Command
		setup := exec.Command(filepath.Join(database.Bin, command[0]), command[1:]...)
		setup.Args[len(command)-1] = strings.Replace(command[len(command)-1], "/setup", rig.Root()+"/deploy/postgres", 1)
		setup.Env = []string{"PGHOST=127.0.0.1", "PGPORT=" + database.Port, "PGUSER=" + postgrestest.User, "ROUSE_STORE_PASSWORD=" + storePassword}
		output(t, setup)
	}
	// From here on the role rouse needs its password, as it does in the image.
	rules := psql(t, database, "postgres", "SHOW hba_file")
	require.NoError(t, os.WriteFile(rules, []byte("host all rouse all scram-sha-256\nhost all all all trust\n"), 0o600))
	database.Restart(t)

	config := strings.Replace(project.Configs["rouse"].Content, "@postgres/", "@127.0.0.1:"+database.Port+"/", 1)
	c := devServer(t)
	cli := []string{"PATH=" + tool(t, "temporal/bin") + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TEMPORAL_ADDRESS=" + string(c)}
	output(t, script("namespace.sh", cli))
	replicas := c.replicas(t, 2, config, "PGPASSWORD="+project.Services["worker"].Environment["PGPASSWORD"])

	// These are the calls of docs/operate/guide.md, with one on each replica.
	page := replicas[0].Read(filepath.Join(rig.Root(), "docs", "operate", "guide.md"))
	calls := regexp.MustCompile("(?s)```sh\n(call\\(\\).*?)```").FindStringSubmatch(page)[1]
	calls = strings.NewReplacer("http://127.0.0.1:9464", replicas[0].url, "http://127.0.0.1:9465", replicas[1].url).Replace(calls)
	var want strings.Builder
	for line := range strings.Lines(calls) {
		if printed, ok := strings.CutPrefix(line, "#> "); ok {
			want.WriteString(printed)
		}
	}
	require.NotEmpty(t, want.String())
	caller := rig.New(t)
	caller = caller.With("ROUSE_TOKEN="+token, "PATH="+tool(t, "channels/bin")+":"+caller.Env.Get("PATH"))
	require.Equal(t, want.String(), caller.Shell(calls))
	_, err := api.Run.Call(t.Context(), replicas[1], api.RunRequest{Spec: task.Spec{ID: "in-app", Call: &task.Call{Job: "tidy"}}})
	require.NoError(t, err)
	web.Await(api.CallJob, "in-app", 1)
	rig.Eventually(t, "Temporal to find the task by its owner", func() bool {
		return strings.Contains(succeed(t, caller.With(cli...), tool(t, "temporal/bin/temporal"), "workflow", "list", "--query", "RouseOwner = 'ada'"), "rouse-hello")
	})
}
