//go:build outside

package product

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/store/postgres"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
)

const users = 16

// bench is one replica, on an embedded server of its own. Its job ends at once.
type bench struct {
	*product
	heartbeats atomic.Int64
}

func newBench(b *testing.B, host rouse.Host) *bench {
	b.Helper()
	m, options := &bench{}, inproc.Server(b)
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, next grpc.UnaryInvoker, call ...grpc.CallOption) error {
			if strings.HasSuffix(method, "/RecordActivityTaskHeartbeat") {
				m.heartbeats.Add(1)
			}
			return next(ctx, method, request, reply, conn, call...)
		})}
	host.Temporal, host.Applier = inproc.Dial(b, options), applyFunc(func(task.Task) error { return nil })
	m.product = &product{t: b, ctx: b.Context(), Host: inproc.New(b, options, host).Run()}
	m.Client = rouse.NewClient(m.Temporal, rouse.ClientOptions{TaskQueue: m.Queue, Host: &host})
	return m
}

// burst has each of some users play tasks, one after another, until b.N are done.
func (m *bench) burst(b *testing.B, play func(task.Owner)) {
	b.Helper()
	var left atomic.Int64
	left.Store(int64(b.N))
	var group sync.WaitGroup
	b.ResetTimer()
	before := cpuTime()
	for i := range users {
		group.Go(func() {
			for left.Add(-1) >= 0 {
				play(task.Owner(fmt.Sprint("user", i)))
			}
		})
	}
	group.Wait()
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "tasks/s")
	b.ReportMetric((cpuTime()-before).Seconds()*1000/float64(b.N), "cpu-ms/task")
}

// cpuTime is that of the client, the worker and Temporal's server together.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

type inboxOnly struct{ inproc.Inbox }

func (*inboxOnly) Channels(context.Context, task.Task) ([]string, error) { return nil, nil }

// BenchmarkTask runs tasks on the PostgreSQL store, and weighs one task's histories.
func BenchmarkTask(b *testing.B) {
	server := postgrestest.Start(b, "fsync=on")
	for _, path := range []string{"in the inbox", "applied", "held and accepted"} {
		b.Run(path, func(b *testing.B) {
			store := must(postgres.Open(b.Context(), server.NewDatabase(b)))(b)
			b.Cleanup(func() { _ = store.Close() })
			var m *bench
			m = newBench(b, rouse.Host{Store: store, Notifier: &inboxOnly{}, Functions: map[string]rouse.Function{
				"held": rouse.Typed(func(ctx context.Context, t task.Task, _ struct{}, _ io.Writer) (result string, err error) {
					if path == "held and accepted" {
						err = m.SetKeys(ctx, t.Session, map[string]string{"doc": string(t.ID)})
					}
					return strings.Repeat("word ", 1000), err
				}),
			}})
			for i := range users {
				m.open(task.Owner(fmt.Sprint("user", i)), "a")
			}
			var sample atomic.Pointer[task.Task]
			before := server.CPUTime()
			m.burst(b, func(owner task.Owner) {
				spec := ask(owner)
				if path == "in the inbox" {
					spec.Delivery.Apply = ""
				}
				done := m.Done(m.Send(spec))
				if path == "held and accepted" {
					must(m.Accept(m.ctx, done.ID))(b)
					done = m.Done(done.ID)
				}
				require.Equal(b, spec.Delivery.Apply != "", done.Standing() == task.Applied)
				sample.Store(&done)
			})
			b.ReportMetric((server.CPUTime()-before).Seconds()*1000/float64(b.N), "postgres-ms/task")
			done, size := sample.Load(), 0
			var events []*history.HistoryEvent
			for _, run := range slices.Compact([]string{done.FirstRun, done.Run}) {
				events = append(events, m.events(done.Workflow, run)...)
			}
			for _, event := range events {
				size += proto.Size(event)
			}
			b.ReportMetric(float64(size), "history-bytes")
			b.ReportMetric(float64(len(events)), "events")
			b.ReportMetric(float64(actions(events))+float64(m.heartbeats.Load())/float64(b.N), "actions")
		})
	}
}

// actions counts the starts, activities, timers, signals, updates and upserts
// in a history, and one for the local activities of each workflow task.
func actions(events []*history.HistoryEvent) (count int) {
	locals := map[int64]bool{}
	for _, event := range events {
		switch event.GetEventType() {
		case enums.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED, enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED, enums.EVENT_TYPE_TIMER_STARTED,
			enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED, enums.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED, enums.EVENT_TYPE_UPSERT_WORKFLOW_SEARCH_ATTRIBUTES:
			count++
		case enums.EVENT_TYPE_MARKER_RECORDED:
			locals[event.GetMarkerRecordedEventAttributes().GetWorkflowTaskCompletedEventId()] = true
		default:
		}
	}
	return count + len(locals)
}

type timedNotifier struct {
	inproc.Inbox
	delays chan time.Duration
}

func (n *timedNotifier) Notify(_ context.Context, _ string, notice task.Notice) error {
	n.delays <- time.Since(notice.Task.Outcome.EndedAt)
	return nil
}

// BenchmarkSearchAttributes finds what they cost on the embedded server: in a
// burst, and from a job's end to its notice for 100 tasks that run one at a time.
func BenchmarkSearchAttributes(b *testing.B) {
	const alone = 100
	for _, on := range []bool{false, true} {
		b.Run(fmt.Sprint(on), func(b *testing.B) {
			store := must(sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "store")))(b)
			b.Cleanup(func() { _ = store.Close() })
			notifier := &timedNotifier{delays: make(chan time.Duration, alone+b.N)}
			m := newBench(b, rouse.Host{Store: store, Notifier: notifier, SearchAttributes: on, Functions: map[string]rouse.Function{
				"job": func(context.Context, task.Task, io.Writer) (string, error) { return "", nil },
			}})
			play := func(owner task.Owner) {
				m.Done(m.Send(task.Spec{Session: task.SessionID(owner), Call: &task.Call{Function: "job"}}))
			}
			var delays []time.Duration
			for range alone {
				play("user")
				delays = append(delays, <-notifier.delays)
			}
			m.burst(b, play)
			slices.Sort(delays)
			b.ReportMetric(delays[alone/2].Seconds()*1000, "ms-to-notice")
		})
	}
}
