//go:build outside

package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	servercluster "go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	dc "go.temporal.io/server/common/dynamicconfig"
	serverlog "go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/tests/rig"
)

// script prepares one of the scripts with which docker-compose.yml sets Temporal up.
func script(name string, environment []string) *exec.Cmd {
	cmd := exec.Command("sh", filepath.Join(rig.Root(), "deploy", "temporal", name))
	cmd.Env = environment
	return cmd
}

// sqlTool builds the server module's schema tool, and returns its directory. The
// tool needs a few modules more than ours does, so it gets a copy of go.mod.
func sqlTool(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	output(t, exec.Command("cp", filepath.Join(rig.Root(), "go.mod"), filepath.Join(rig.Root(), "go.sum"), dir))
	output(t, exec.Command("go", "build", "-mod=mod", "-modfile", dir+"/go.mod", "-ldflags=-s -w", "-o", dir+"/temporal-sql-tool", "go.temporal.io/server/cmd/tools/sql"))
	return dir
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%v\n%s%s", cmd.Args, out, &stderr)
	return strings.TrimSpace(string(out))
}

// postgresServer gives a PostgreSQL Temporal's schemas, and starts a Temporal server on it.
func postgresServer(t *testing.T, database *postgrestest.Server) cluster {
	t.Helper()
	settings := []string{"PATH=" + sqlTool(t) + ":" + os.Getenv("PATH"), "SQL_PLUGIN=postgres12", "SQL_HOST=127.0.0.1", "SQL_PORT=" + database.Port, "SQL_USER=" + postgrestest.User}
	// Compose runs it at every start.
	for range 2 {
		output(t, script("schema.sh", settings))
	}
	ports := freePorts(t, 3)
	c := cluster("127.0.0.1:" + ports[0])
	server := launch(t, exec.Command(os.Args[0], append([]string{"role-server", database.Port}, ports...)...), syscall.SIGKILL)
	environment := []string{"PATH=" + tool(t, "temporal/bin") + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TEMPORAL_ADDRESS=" + string(c)}
	output(t, script("namespace.sh", environment))
	server.await(t, c.hasNamespace)
	return c
}

// serveOnPostgres takes PostgreSQL's port, and one for each service.
func serveOnPostgres(ports []string) error {
	const name, loopback = "active", "127.0.0.1"
	frontend := loopback + ":" + ports[1]
	settings := &config.Config{
		Persistence: config.Persistence{DefaultStore: "temporal", VisibilityStore: "temporal_visibility", NumHistoryShards: 4, DataStores: map[string]config.DataStore{}},
		ClusterMetadata: &servercluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: name, CurrentClusterName: name,
			ClusterInformation: map[string]servercluster.ClusterInformation{name: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend}},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		Services:            map[string]config.Service{},
	}
	for _, database := range []string{"temporal", "temporal_visibility"} {
		settings.Persistence.DataStores[database] = config.DataStore{SQL: &config.SQL{
			PluginName: postgresql.PluginName, DatabaseName: database, User: postgrestest.User,
			ConnectAddr: loopback + ":" + ports[0], ConnectProtocol: "tcp", MaxConns: 10, MaxIdleConns: 10,
		}}
	}
	var services []string
	hosts := map[primitives.ServiceName]static.Hosts{primitives.WorkerService: static.SingleLocalHost(frontend)}
	for i, service := range []primitives.ServiceName{primitives.FrontendService, primitives.HistoryService, primitives.MatchingService} {
		port, _ := strconv.Atoi(ports[i+1])
		services, hosts[service] = append(services, string(service)), static.SingleLocalHost(loopback+":"+ports[i+1])
		settings.Services[string(service)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
	}
	settings.DynamicConfigClient = &dc.FileBasedClientConfig{Filepath: "../../deploy/temporal/dynamic.yaml", PollInterval: time.Minute}
	server, err := temporal.NewServer(
		temporal.WithConfig(settings), temporal.ForServices(services), temporal.WithStaticHosts(hosts),
		temporal.WithLogger(serverlog.NewZapLogger(serverlog.BuildZapLogger(serverlog.Config{Level: "error"}))),
		temporal.InterruptOn(temporal.InterruptCh()),
	)
	if err != nil {
		return err
	}
	return server.Start()
}

// psql runs one query as the server's superuser.
func psql(t *testing.T, server *postgrestest.Server, database, query string) string {
	t.Helper()
	return output(t, exec.Command(filepath.Join(server.Bin, "psql"), "--no-psqlrc", "-qAt", "-h", "127.0.0.1", "-p", server.Port, "-U", postgrestest.User, "-d", database, "-c", query))
}
