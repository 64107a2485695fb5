//go:build outside

package postgres_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
)

var stored = flag.Int("stored", 1_000_000, "how many tasks BenchmarkInbox stores")

// copies gives every hundredth task to one owner, and spreads the rest over 990.
// One task in seven is unread, so the usual inbox has about 140, and the heavy one 1,400.
const copies = `
	INSERT INTO rouse.tasks (id, owner, session, scope, read, created_at, updated_at, revision, noticed, waiting, decided, applying, failed,
		key, kind, dir, queue, words, state, outcome, class, first_class, apply)
	SELECT 't' || i, who, who, 'session:' || who, CASE i % 7 WHEN 0 THEN 0 ELSE noticed END, created_at + i, updated_at + i, revision, noticed,
		waiting, decided, applying, failed, key, kind, dir, queue, words, state, outcome, class, first_class, apply
	FROM rouse.tasks, generate_series(1, $1::int) AS i, LATERAL (SELECT CASE i % 100 WHEN 0 THEN 'heavy' ELSE 'owner' || i % 1000 END AS who) AS w
	WHERE id = 'model'`

// appliedTask is as large as the record of a function's result that was applied.
func appliedTask() task.Task {
	t := newTask("model")
	t.Title, t.Owner, t.Session, t.Call = "Summarize the quarterly report", "model", "model", &task.Call{Function: "summarize"}
	t.Contract, t.Delivery = task.Contract{Depends: []string{"document", "text"}, Key: "summary"}, task.Delivery{Apply: "show", Target: "panel"}
	t.Envelope = t.Facets()
	for i := range t.Envelope {
		t.Envelope[i].Baseline.Digest = envelope.SumValue(fmt.Sprint(i))
	}
	t.State, t.Outcome = task.Done, &task.Outcome{Kind: task.Succeeded, StartedAt: t.CreatedAt, EndedAt: t.CreatedAt}
	t.Verdict, t.Apply = &envelope.Verdict{Class: envelope.Applicable}, &task.Apply{State: task.ApplyApplied}
	for _, kind := range []task.NoticeKind{task.NoticeResult, task.NoticeApply} {
		t.Notices = append(t.Notices, task.Issued{ID: t.NextNoticeID(kind), Kind: kind, Sends: []task.Send{{Channel: task.Inbox, State: task.SendDelivered}}})
	}
	return t
}

// BenchmarkInbox reads inboxes through the client, on PostgreSQL's default settings.
func BenchmarkInbox(b *testing.B) {
	server := postgrestest.Start(b)
	url, ctx := server.NewDatabase(b), b.Context()
	s, conn := open(b, url), connect(b, url)
	require.NoError(b, s.Add(ctx, appliedTask()))
	execute(b, conn, copies, *stored)
	execute(b, conn, "INSERT INTO rouse.bodies SELECT seq, (SELECT body FROM rouse.bodies) FROM rouse.tasks WHERE id != 'model'")
	execute(b, conn, "VACUUM ANALYZE")
	execute(b, conn, "CHECKPOINT")
	var size string
	require.NoError(b, conn.QueryRow(ctx, "SELECT pg_size_pretty(pg_database_size(current_database()))").Scan(&size))
	fmt.Println("the database takes", size)

	tasks, random := rouse.NewClient(nil, rouse.ClientOptions{Host: &rouse.Host{Store: s, Applier: s.Applier(conn, nil)}}), rand.New(rand.NewPCG(1, 1))
	addHeld(b, s, tasks, "undecided")
	for name, pick := range map[string]func() task.Owner{
		"any owner":                func() task.Owner { return task.Owner(fmt.Sprint("owner", 100*random.IntN(10)+1+random.IntN(99))) },
		"heavy owner":              func() task.Owner { return "heavy" },
		"owner of 50 held results": func() task.Owner { return "undecided" },
	} {
		b.Run(name+"/page of 50", timed(server, func() (int, error) {
			page, err := tasks.List(ctx, task.Filter{Owner: pick(), Inbox: true, Limit: 50})
			return len(page), err
		}))
		b.Run(name+"/count", timed(server, func() (int, error) { return tasks.Count(ctx, task.Filter{Owner: pick(), Inbox: true}) }))
	}
}

// addHeld stores 50 results that wait for a decision. Unlike an applied one, each is judged again when it is listed.
func addHeld(b *testing.B, s rouse.Store, tasks *rouse.Client, owner task.Owner) {
	b.Helper()
	ctx, model := b.Context(), appliedTask()
	model.Owner, model.Session = owner, task.SessionID(owner)
	require.NoError(b, tasks.SetKeys(ctx, model.Session, map[string]string{"document": "a", "text": "a"}))
	for i := range 50 {
		model.ID, model.Contract.Key = task.NewID(), fmt.Sprint(i)
		held, err := tasks.Prepare(ctx, model.Spec)
		require.NoError(b, err)
		held.State, held.Outcome, held.Notices = task.Done, model.Outcome, model.Notices[:1]
		held.Verdict = &envelope.Verdict{Class: envelope.Advisory, Reasons: []string{"document changed"}}
		held.Apply = &task.Apply{State: task.ApplyPending, HeldFor: held.Verdict.Reasons}
		require.NoError(b, s.Add(ctx, held))
	}
	require.NoError(b, tasks.SetKeys(ctx, model.Session, map[string]string{"document": "b"}))
}

// timed also gives the CPU time of the client and the server, which a busy machine hardly changes.
func timed(server *postgrestest.Server, read func() (found int, err error)) func(*testing.B) {
	return func(b *testing.B) {
		var times []time.Duration
		cpuTime := func() time.Duration {
			var usage syscall.Rusage
			_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
			return time.Duration(usage.Utime.Nano()+usage.Stime.Nano()) + server.CPUTime()
		}
		total, before := 0, cpuTime()
		for b.Loop() {
			began := time.Now()
			found, err := read()
			times, total = append(times, time.Since(began)), total+found
			require.NoError(b, err)
			require.Positive(b, found)
		}
		b.ReportMetric((cpuTime()-before).Seconds()*1000/float64(b.N), "cpu-ms")
		slices.Sort(times)
		b.ReportMetric(float64(total)/float64(b.N), "tasks")
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms-median")
		b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "ms-p99")
	}
}
