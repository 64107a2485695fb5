package agents

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/sample"
)

// bySizeOfOutput runs a benchmark for a quiet job and for a loud one, in a repository of 5,000 files.
// line prints that much and fails.
func bySizeOfOutput(b *testing.B, run func(b *testing.B, h *rig.Home, line string)) {
	b.Helper()
	const passed = "--- PASS: TestSomethingOrOther/with_a_case (0.01s)\n"
	h, files := rig.New(b), sample.SourceFiles(5_000)
	for _, size := range []int{10e3, 100e6} {
		output := h.Write(h.Path("output"), strings.Repeat(passed, size/len(passed))+"last line\n")
		b.Run(fmt.Sprint("bytes=", size), func(b *testing.B) {
			own := h.For(b)
			own.Repo(files)
			run(b, own, "cat "+output+"; exit 1")
		})
	}
}

// BenchmarkFollowing times the three hooks around one of Claude Code's own background jobs.
// The last is called as soon as the job has ended, as Claude Code calls it.
func BenchmarkFollowing(b *testing.B) {
	bySizeOfOutput(b, func(b *testing.B, h *rig.Home, line string) {
		b.Helper()
		timings := rig.NewTimings(b)
		for b.Loop() {
			j := newOwnJob(h, line)
			timings.Time("before", j.announce)
			j.launch()
			timings.Time("started", func() { j.background(args{}) })
			j.latch.Open()
			j.awaitLastLine()
			timings.Time("ended", func() { require.Contains(b, j.notification(), "Verdict: applicable") })
			require.Contains(b, h.Done(j.tasks()[0].ID).Tail, "last line")
			j.closeSession()
		}
	})
}

// awaitLastLine returns as soon as the output file ends in the exit code.
func (j *ownJob) awaitLastLine() {
	output, err := os.Open(j.output)
	require.NoError(j.T, err)
	defer output.Close()
	for end := make([]byte, len("code 1]\n")); string(end) != "code 1]\n"; time.Sleep(100 * time.Microsecond) {
		if _, err := output.Seek(-int64(len(end)), io.SeekEnd); err == nil {
			_, err = output.Read(end)
			require.NoError(j.T, err)
		}
	}
}

// BenchmarkMCPTask times the call that gives a handle, a poll while the job runs, and the poll that brings the result.
func BenchmarkMCPTask(b *testing.B) {
	bySizeOfOutput(b, func(b *testing.B, h *rig.Home, line string) {
		b.Helper()
		c, timings := connectRaw(h), rig.NewTimings(b)
		for b.Loop() {
			var reply rawReply
			latch := h.Latch()
			timings.Time("run", func() { reply = c.run(latch.Wait()+"; "+line, args{}) })
			id := reply.Result.TaskID
			poll := func() { reply = c.call("tasks/get", args{"taskId": id}) }
			latch.Reached()
			timings.Time("poll", poll)
			require.Equal(b, "working", reply.Result.Status)
			latch.Open()
			h.Notice(id, task.NoticeResult)
			timings.Time("result", poll)
			require.Contains(b, reply.Result.Result.Content[0].Text, "last line")
		}
	})
}
