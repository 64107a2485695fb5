//go:build outside

package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

// roles are the programs that this binary can be in place of the tests, which saves linking each.
var roles = map[string]func(args []string) error{"role-server": serveOnPostgres, "role-jobs": serveJobs}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	rig.Main(m)
}

// tool returns the path of something that .ci/install-cluster has installed.
func tool(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools")), name)
	_, err := os.Stat(path)
	require.NoError(t, err, "run .ci/install-cluster")
	return path
}

// freePorts returns loopback ports that differ.
func freePorts(t *testing.T, n int) []string {
	t.Helper()
	var ports []string
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports
}

// process is a program that runs until its test ends.
type process struct {
	*exec.Cmd
	log   string
	ended chan struct{}
}

func launch(t *testing.T, cmd *exec.Cmd, stop syscall.Signal) *process {
	t.Helper()
	output, err := os.CreateTemp(t.TempDir(), "log")
	require.NoError(t, err)
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	if cmd.Env == nil {
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(output.Name())}
	}
	require.NoError(t, cmd.Start())
	p := &process{Cmd: cmd, log: output.Name(), ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.end(stop)
		if said := p.said(); t.Failed() {
			t.Logf("%s:\n%s", filepath.Base(cmd.Path), said[max(0, len(said)-3<<10):])
		}
	})
	return p
}

func (p *process) end(signal syscall.Signal) {
	_ = p.Process.Signal(signal)
	<-p.ended
}

func (p *process) said() string {
	said, _ := os.ReadFile(p.log)
	return string(said)
}

// await waits until ready holds, and fails at once if the program ends first.
func (p *process) await(t *testing.T, ready func() bool) {
	t.Helper()
	rig.Eventually(t, p.Path+" to be ready", func() bool {
		select {
		case <-p.ended:
			t.Fatalf("%s ended: %s", p.Path, p.ProcessState)
		default:
		}
		return ready()
	})
}

// cluster is the address of a Temporal server.
type cluster string

// devServer starts the server of Temporal's CLI.
func devServer(t *testing.T) cluster {
	t.Helper()
	port := freePorts(t, 1)[0]
	c := cluster("127.0.0.1:" + port)
	server := exec.Command(tool(t, "temporal/bin/temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	launch(t, server, syscall.SIGKILL).await(t, c.hasNamespace)
	return c
}

func (c cluster) options() client.Options {
	return client.Options{HostPort: string(c), Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}
}

func (c cluster) hasNamespace() bool {
	connection, err := client.Dial(c.options())
	if err != nil {
		return false
	}
	defer connection.Close()
	_, err = connection.DescribeTaskQueue(context.Background(), "any", enums.TASK_QUEUE_TYPE_ACTIVITY)
	return err == nil
}

// home returns a user whose worker joins the cluster.
func (c cluster) home(t *testing.T, variables ...string) *rig.Home {
	t.Helper()
	return rig.New(t).With(append([]string{"TEMPORAL_ADDRESS=" + string(c)}, variables...)...)
}

// serve runs a home's worker as a service manager would.
func serve(t *testing.T, h *rig.Home) *process {
	t.Helper()
	cmd := exec.Command(filepath.Join(rig.Bin, "worker"))
	cmd.Env, cmd.Dir = h.Env, h.Work
	worker := launch(t, cmd, syscall.SIGTERM)
	worker.await(t, func() bool { return h.WorkerPID() == cmd.Process.Pid })
	return worker
}

// powerOff kills all that runs for a home, so that no supervisor is left to start its worker again.
func powerOff(t *testing.T, h *rig.Home) {
	t.Helper()
	rig.Eventually(t, "the machine to be off", func() bool {
		running := h.Processes()
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for pid := range running {
				_ = syscall.Kill(pid, signal)
			}
		}
		return len(running) == 0 && len(h.Processes()) == 0
	})
}

// submit runs a task as another SDK would, from JSON, and returns the workflow's result.
func submit(t *testing.T, connection client.Client, queue, workflowID, input string) task.Task {
	t.Helper()
	ctx := inproc.Context(t)
	run, err := connection.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: workflowID, TaskQueue: queue}, "rouse.Task", json.RawMessage(input))
	require.NoError(t, err)
	var ended task.Task
	require.NoError(t, run.Get(ctx, &ended))
	return ended
}
