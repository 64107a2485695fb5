package supervisor

import (
	"context"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

func newJobWith(t *testing.T, script string, change func(*task.Spec)) home.TaskDir {
	t.Helper()
	dir := newJob(t, script)
	request, err := dir.Request()
	require.NoError(t, err)
	change(&request.Spec)
	require.NoError(t, dir.WriteRequest(request))
	return dir
}

func runUntil(t *testing.T, dir home.TaskDir, kinds ...EventKind) (Exit, *Event) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	exit, event, err := launcher(t).RunUntil(ctx, dir, kinds...)
	require.NoError(t, err)
	return exit, event
}

func release(t *testing.T, dir home.TaskDir) {
	t.Helper()
	require.NoError(t, os.WriteFile(dir.Path("go"), nil, home.FileMode))
}

func TestAMatchIsKeptForWhicheverWorkerComesNext(t *testing.T) {
	t.Parallel()
	dir := newJobWith(t, `printf 'one\nrea'; sleep 0.1; printf '\033[1mdy'; `+hold, func(s *task.Spec) { s.WakeOn = "^ready" })
	for range 2 {
		exit, event := runUntil(t, dir, Matched, Stalled)
		require.Equal(t, "ready", event.Match.Line)
		require.Zero(t, exit)
	}
	release(t, dir)
	require.Equal(t, task.Succeeded, run(t, dir).Outcome.Kind)
	exit, event := runUntil(t, dir, Matched)
	require.Equal(t, Matched, event.Kind)
	require.Equal(t, task.Succeeded, exit.Outcome.Kind)
}

func TestAMatchIsFoundWhereverItIs(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"in the last bytes":         "printf ready",
		"in what the cap cuts out":  "yes | head -c 20000000; echo ready; yes | head -c 20000000",
		"in the job's own log":      "echo ready >> own.log",
		"in its own log, rewritten": "echo ready > own.log",
	} {
		dir := newJobWith(t, script, func(s *task.Spec) { s.WakeOn, s.TailFile = "^ready.*$", "own.log" })
		require.NoError(t, os.WriteFile(dir.Path("own.log"), []byte("ready in an earlier run\n"), home.FileMode))
		run(t, dir)
		_, event := runUntil(t, dir, Matched)
		require.NotNil(t, event, name)
		require.Equal(t, "ready", event.Match.Line, name)
	}
}

func TestOnlyAnIdleJobStalls(t *testing.T) {
	t.Parallel()
	stall := func(s *task.Spec) { s.Stall, s.WakeOn = task.Duration(3*time.Second), "ready" }
	idle := newJobWith(t, "sleep 600", stall)
	others := map[string]home.TaskDir{
		"busy":     newJobWith(t, ": > held; while :; do :; done", stall),
		"printing": newJobWith(t, ": > held; while sleep 0.2; do echo; done", stall),
		"matched":  newJobWith(t, ": > held; echo ready; sleep 600", stall),
	}
	for _, dir := range others {
		detach(t, dir)
	}
	_, event := runUntil(t, idle, Stalled)
	require.Equal(t, &Event{Kind: Stalled, Quiet: task.Duration(3 * time.Second)}, event)
	others["idle, and ended"] = idle
	for name, dir := range others {
		require.NoError(t, Stop(t.Context(), dir))
		run(t, dir)
		assert.Equal(t, dir == idle, dir.Has(Stalled.file()), name)
		_, event := runUntil(t, dir, Stalled)
		assert.Nil(t, event, name)
	}
}

func TestAServerThatCrashesAfterItWasReadyStalls(t *testing.T) {
	t.Parallel()
	dir := newJobWith(t, "echo ready; echo app crashed - waiting for file changes; sleep 600", func(s *task.Spec) { s.Stall, s.WakeOn = task.Duration(time.Second), "ready" })
	_, event := runUntil(t, dir, Stalled)
	require.Equal(t, task.SignWatching, event.Sign)
	require.NoError(t, Stop(t.Context(), dir))
	run(t, dir)
}

func TestWhenAStallIsReported(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		ending string
		// The job prints and uses a whole CPU for these times, and then a share of one.
		prints, works time.Duration
		share         float64
		starved       bool
		after         time.Duration
	}{
		"idle from the start":      {after: 10 * time.Minute},
		"idle after printing":      {prints: 7 * time.Minute, after: 17 * time.Minute},
		"idle after working":       {works: 11 * time.Minute, after: 21 * time.Minute},
		"looking now and then":     {share: 0.002, after: 10 * time.Minute},
		"working a little":         {share: 0.05, after: never},
		"starved of CPU":           {share: 0.002, starved: true, after: never},
		"at a prompt":              {ending: "Proceed? [y/N] ", prints: time.Minute, works: time.Minute, after: 90 * time.Second},
		"idle after a label":       {ending: "Downloading: ", after: 10 * time.Minute},
		"working after a question": {ending: "Compile?", share: 1, after: never},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			var samples atomic.Int64
			job := activity{
				output: func() int64 { return int64(min(time.Since(began), c.prints)) },
				ending: func() string { return c.ending },
				look: func() sight {
					samples.Add(1)
					return sight{usage: usage{cpu: min(time.Since(began), c.works) + time.Duration(c.share*float64(time.Since(began))), runnable: c.starved}}
				},
				limit: task.DefaultStall.Std(), chosen: true,
			}
			ctx, cancel := context.WithTimeout(t.Context(), never)
			defer cancel()
			event, _ := job.awaitStall(ctx.Done())
			if c.after == never {
				assert.Nil(t, event, name)
				return
			}
			assert.GreaterOrEqual(t, time.Since(began), c.after, name)
			assert.LessOrEqual(t, time.Since(began), c.after+event.Quiet.Std()/3, name)
			assert.Equal(t, c.after < 10*time.Minute, event.Sign == task.SignPrompt, name)
			assert.Less(t, samples.Load(), int64(15), name)
		})
	}
}

func TestEachKindOfStallIsToldOnceAndTakenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, endings := time.Now(), []string{"one\n", "two\n", "Proceed? [y/N] ", "Proceed? [y/N] "}
		hour := func() int64 { return int64(time.Since(began) / time.Hour) }
		job := activity{output: hour, ending: func() string { return endings[hour()] }, look: func() sight { return sight{} }, limit: time.Minute, chosen: true}
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Hour-time.Minute)
		defer cancel()
		var told []Event
		job.reportStalls(func(event Event) { told = append(told, event) }, ctx.Done())
		require.Equal(t, []Event{
			{Kind: Stalled, Quiet: task.Duration(time.Minute)}, {Kind: Resumed},
			{Kind: Stalled, Quiet: task.Duration(signQuiet), Sign: task.SignPrompt}, {Kind: Resumed},
		}, told)
	})
}

func TestWhatLooksLikeAPrompt(t *testing.T) {
	for _, output := range []string{
		"Do you want to continue? [Y/n] ", "Need to install the following packages:\nOk to proceed? (y) ", "Overwrite? (y/N)\n", "Password: ",
		"Enter passphrase for key '/home/a/.ssh/id': ", "continue connecting (yes/no/[fingerprint])? ",
		"Press any key to continue . . .\n", "Press ENTER to open in the browser...\n", "\x1b[32m?\x1b[0m Pick a template\n", ">>> ", "(Pdb) ",
	} {
		assert.Equal(t, task.SignPrompt, signIn(output), output)
	}
	for _, output := range []string{
		"", "Building...", "Running tests:\n", "Continue? [y/N] y\nInstalling\n", "epoch 3: 45%|####  | 45/100 [00:12<00:15]", "<html>\n",
		"  press h + enter to show help\n", "Press CTRL+C to quit\n", "?   \texample.com/pkg\t[no test files]\n", "what now?\n",
		"Downloading: ", "[=====>", "Tests: 0 failed, 3 passed\n", "Found 0 errors. Watching for file changes.\n",
		"[nodemon] app crashed\n[nodemon] starting `node a.js`\n[nodemon] clean exit - waiting for changes before restart\n",
	} {
		assert.Empty(t, sight{watches: true}.confirm(signIn(output), output), output)
	}
}
