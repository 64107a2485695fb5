//go:build outside

package crash

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// cluster is a Temporal server of the test's own, on a file.
type cluster struct {
	tb      testing.TB
	dir     string
	port    int
	process *exec.Cmd
	exited  chan struct{}
	client  client.Client
}

func newCluster(tb testing.TB) *cluster {
	tb.Helper()
	c := &cluster{tb: tb, dir: tb.TempDir(), port: quietPort()}
	var err error
	c.client, err = client.NewLazyClient(client.Options{HostPort: c.address(), Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(tb, err)
	tb.Cleanup(c.client.Close)
	tb.Cleanup(c.kill)
	c.start()
	return c
}

// quietPort is below the ports that the system hands out, so nobody takes it while the server is down.
func quietPort() int {
	for {
		port := 20000 + rand.IntN(10000)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			return port
		}
	}
}

func (c *cluster) address() string { return fmt.Sprint("127.0.0.1:", c.port) }

func (c *cluster) newWorld(tb testing.TB) *world {
	tb.Helper()
	return newWorld(tb, "TEMPORAL_ADDRESS="+c.address())
}

func (c *cluster) spawn() {
	tools := cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools"))
	process := exec.Command(filepath.Join(tools, "temporal", "bin", "temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1",
		"--port", fmt.Sprint(c.port), "--db-filename", filepath.Join(c.dir, "temporal.db"), "--sqlite-pragma", "journal_mode=wal", "--log-level", "never")
	process.Env = []string{"HOME=" + c.dir}
	require.NoError(c.tb, process.Start(), "run .ci/install-temporal")
	exited := make(chan struct{})
	c.process, c.exited = process, exited
	go func() { _ = process.Wait(); close(exited) }()
}

func (c *cluster) start() {
	c.spawn()
	rig.Eventually(c.tb, "Temporal to answer", func() bool {
		select {
		case <-c.exited: // One of the ports that it picks for itself was taken.
			c.spawn()
		default:
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		conn, err := client.DialContext(ctx, client.Options{HostPort: c.address(), Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
		if err == nil {
			defer conn.Close()
			_, err = conn.DescribeTaskQueue(ctx, "ready", enums.TASK_QUEUE_TYPE_WORKFLOW)
		}
		return err == nil
	})
}

func (c *cluster) kill() {
	if c.process != nil {
		_ = c.process.Process.Kill()
		<-c.exited
	}
}

func (c *cluster) pause() (resume func()) {
	_ = c.process.Process.Signal(syscall.SIGSTOP)
	return func() { _ = c.process.Process.Signal(syscall.SIGCONT) }
}

// order is something that an operator does to a workflow.
type order func(ctx context.Context, workflow string) error

func (c *cluster) terminate(ctx context.Context, workflow string) error {
	return c.client.TerminateWorkflow(ctx, workflow, "", "a test")
}

func (c *cluster) cancel(ctx context.Context, workflow string) error {
	return c.client.CancelWorkflow(ctx, workflow, "")
}

func (c *cluster) delete(ctx context.Context, workflow string) error {
	_, err := c.client.WorkflowService().DeleteWorkflowExecution(ctx, &workflowservice.DeleteWorkflowExecutionRequest{
		Namespace: client.DefaultNamespace, WorkflowExecution: &common.WorkflowExecution{WorkflowId: workflow},
	})
	return err
}

func (c *cluster) events(ctx context.Context, workflow, run string) (events []*history.HistoryEvent) {
	for all := c.client.GetWorkflowHistory(ctx, workflow, run, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		event, err := all.Next()
		if err != nil {
			break
		}
		events = append(events, event)
	}
	return events
}

// resetPoints lists the events that a run can be reset to.
func (c *cluster) resetPoints(ctx context.Context, workflow, run string) (points []int64) {
	for _, event := range c.events(ctx, workflow, run) {
		if event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			points = append(points, event.GetEventId())
		}
	}
	return points
}

func (c *cluster) reset(ctx context.Context, workflow, run string, point int64) error {
	_, err := c.client.ResetWorkflowExecution(ctx, &workflowservice.ResetWorkflowExecutionRequest{
		Namespace: client.DefaultNamespace, WorkflowExecution: &common.WorkflowExecution{WorkflowId: workflow, RunId: run},
		Reason: "a test", WorkflowTaskFinishEventId: point, RequestId: string(task.NewID()),
	})
	return err
}

func (w *world) workflowOf(j *job) string {
	identity, _ := os.ReadFile(w.home().Path(home.Identity))
	return fmt.Sprintf("rouse-%s@%s", j.id, identity[:max(0, len(identity)-1)])
}

func (w *world) give(j *job, o order) error {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	return o(ctx, w.workflowOf(j))
}

func stopping(name string, o order) blow {
	return blow{name, func(w *world, j *job, _ *rand.Rand) bool {
		j.stopped.Store(true)
		return w.give(j, o) == nil
	}}
}

func (c *cluster) outages() []blow {
	return []blow{
		{"kill Temporal", func(_ *world, _ *job, r *rand.Rand) bool { c.kill(); return lasts(r, c.start) }},
		{"pause Temporal", func(_ *world, _ *job, r *rand.Rand) bool { return lasts(r, c.pause()) }},
	}
}

func (c *cluster) orders() []blow {
	return []blow{
		stopping("terminate the workflow", c.terminate),
		stopping("cancel the workflow", c.cancel),
		stopping("delete the workflow", c.delete),
		{"reset the workflow", func(w *world, j *job, r *rand.Rand) bool {
			return w.give(j, func(ctx context.Context, workflow string) error {
				points := c.resetPoints(ctx, workflow, "")
				if len(points) == 0 {
					return os.ErrNotExist
				}
				return c.reset(ctx, workflow, "", pick(r, points...))
			}) == nil
		}},
	}
}

func TestSoakOnACluster(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	soak(c.newWorld(t), slices.Concat(c.outages(), c.orders(), c.orders(), []blow{killWorker, pauseWorker, killSupervisor, reboot}))
}
