package crash

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// world is a home, the services that it talks to, and all that the test has done to it.
type world struct {
	*rig.Home
	channel, agent *service
	bystanders     []*bystander
	// patience is how long the checker waits for progress.
	patience time.Duration
	// power is held by a reboot, during which no command starts.
	power sync.RWMutex
	// people counts the commands that are still running.
	people sync.WaitGroup

	mu        sync.Mutex
	jobs      map[task.ID]*job
	witnessed map[breach][]string
}

func newWorld(tb testing.TB, env ...string) *world {
	tb.Helper()
	// The services are made first, so that they outlast the home.
	w := &world{channel: newService(tb, ""), agent: newService(tb, "acknowledged"), patience: rig.Patience, jobs: map[task.ID]*job{}, witnessed: map[breach][]string{}}
	w.Home = rig.New(tb).With(env...)
	w.WriteConfig(fmt.Sprintf("notify:\n  - name: hook\n    webhook: %s\n    secret: %[3]s\nwake:\n  webhook: %[2]s\n  secret: %[3]s\nreport:\n  command: [echo, all is well]\n",
		w.channel.URL, w.agent.URL, "whsec_"+strings.Repeat("made", 8)))
	return w
}

func (w *world) home() home.Home { return home.Home(w.State) }

func (w *world) all() []*job {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.SortedFunc(maps.Values(w.jobs), func(a, b *job) int { return strings.Compare(string(a.id), string(b.id)) })
}

// try runs starter, which a fault may kill or keep waiting, and returns what it printed.
func (w *world) try(limit time.Duration, args ...string) (stdout, stderr string) {
	var out, remarks bytes.Buffer
	cmd := w.Command(args...)
	cmd.Stdout, cmd.Stderr = &out, &remarks
	w.power.RLock()
	err := cmd.Start()
	w.power.RUnlock()
	if err != nil {
		return "", err.Error()
	}
	defer time.AfterFunc(limit, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
	return out.String(), remarks.String()
}

// dispatch starts a job's task. The promise is made if the ID is printed.
func (w *world) dispatch(j *job) {
	stdout, stderr := w.try(rig.Patience, j.args()...)
	j.acknowledged.Store(strings.Contains(stdout, string(j.id)))
	j.delayed.Store(strings.Contains(stderr, "not answering"))
	if j.dispatched.Store(true); !j.acknowledged.Load() && stderr != "" {
		w.T.Logf("%s was refused: %s", j.id, stderr)
	}
}

// start dispatches a job on a home that is in no trouble.
func (w *world) start(p plan, holdAt ...latch) *job {
	w.T.Helper()
	j := w.newJob(p, holdAt...)
	w.dispatch(j)
	require.True(w.T, j.acknowledged.Load())
	return j
}

// result returns a job's first result notice, if it has had one.
func (w *world) result(j *job) (delivery, bool) {
	all := w.channel.of(j.id)
	if i := slices.IndexFunc(all, func(d delivery) bool { return d.Kind == task.NoticeResult }); i >= 0 {
		return all[i], true
	}
	return delivery{}, false
}

func (w *world) awaitResult(j *job) delivery {
	w.T.Helper()
	rig.Eventually(w.T, "the notice of "+string(j.id), func() bool { _, ok := w.result(j); return ok })
	notice, _ := w.result(j)
	return notice
}

// recorded reads the ledger itself, since asking starter would start a worker.
func (w *world) recorded(filter task.Filter) []task.Task {
	w.T.Helper()
	book, err := sqlite.Open(context.Background(), w.home().Path(home.Ledger))
	require.NoError(w.T, err)
	defer book.Close()
	tasks, err := book.List(context.Background(), filter)
	require.NoError(w.T, err)
	return tasks
}

// recordOf returns a task's record, which is empty while the ledger has none.
func (w *world) recordOf(id task.ID) task.Task {
	w.T.Helper()
	book, err := sqlite.Open(context.Background(), w.home().Path(home.Ledger))
	require.NoError(w.T, err)
	defer book.Close()
	t, _ := book.Get(context.Background(), id)
	return t
}

// drains waits for a count to reach zero, for as long as it keeps falling.
func (w *world) drains(count func() int) {
	least, since := count(), time.Now()
	for least > 0 && time.Since(since) < w.patience {
		time.Sleep(100 * time.Millisecond)
		if now := count(); now < least {
			least, since = now, time.Now()
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
