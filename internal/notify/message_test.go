package notify

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

func within(bytes int) func(Message) bool {
	return func(m Message) bool { return len(m.Body) <= bytes }
}

func TestStandingsLookDifferent(t *testing.T) {
	for want, c := range map[string]struct {
		class envelope.Class
		apply *task.Apply
	}{
		"✅ succeeded (exit 0): train [applicable]":                {envelope.Applicable, nil},
		"🚀 succeeded (exit 0): train [applicable, applied]":       {envelope.Applicable, &task.Apply{State: task.ApplyApplied}},
		"❌ succeeded (exit 0): train [applicable, apply failed]":  {envelope.Applicable, &task.Apply{State: task.ApplyFailed}},
		"⚠️ succeeded (exit 0): train [advisory]":                 {envelope.Advisory, nil},
		"✋ succeeded (exit 0): train [advisory, waiting for you]": {envelope.Advisory, &task.Apply{State: task.ApplyPending, HeldFor: []string{"x"}}},
		"💤 succeeded (exit 0): train [discard, overtaken]":        {envelope.Discard, &task.Apply{State: task.ApplySkipped}},
	} {
		job := ended("k3f9", 0, "x")
		job.Verdict.Class, job.Apply = c.class, c.apply
		require.Equal(t, want, title(noticeOf(job)))
	}
}

func TestALockScreenShowsTheVerdictAndTheAnswer(t *testing.T) {
	job := ended("k3f9", 1, "--- FAIL: TestAuth\n[… earlier output left out …]\n"+strings.Repeat("ok  other/package\n", 200)+"3 failed")
	job.Title = strings.Repeat("long ", 100)
	m := compose(noticeOf(job), within(400))
	require.Regexp(t, `^❌ failed \(exit 1\): .{1,60} \[applicable\]$`, m.Title)
	require.Regexp(t, `^Last line: 3 failed\nChecked: the files.\n\n--- FAIL: TestAuth\n…\n(ok  other/package\n)+3 failed\n\nstarter show k3f9$`, m.Body)
	require.True(t, m.Urgent)
}

func TestALockScreenShowsTheCauseOnItsFirstLine(t *testing.T) {
	job := ended("k3f9", 1, "FAIL")
	job.Outcome.Cause = "TestAuth: got 401"
	m := compose(noticeOf(job), within(400))
	require.Equal(t, "❌ failed (exit 1): train [applicable] — TestAuth: got 401", m.Title)
	require.Equal(t, "Checked: the files.\n\nFAIL\n\nstarter show k3f9", m.Body)

	job.Title, job.Outcome.Cause = strings.Repeat("long ", 100), "TestAuth: "+strings.Repeat("very ", 36)+"wrong"
	m = compose(noticeOf(job), within(600))
	require.Regexp(t, `^❌ failed \(exit 1\): .{1,40} \[applicable\] — TestAuth: very .*…$`, m.Title)
	require.Contains(t, m.Body, "Cause: "+job.Outcome.Cause)
}

func TestALaterNoticeLeavesTheTailOut(t *testing.T) {
	job := ended("k3f9", 0, "raw output")
	job.Report = &task.Report{State: task.ReportDone, Text: "It went well.\n\nShip it."}
	m := compose(task.Notice{Kind: task.NoticeReport, Text: job.NoticeText(false), Task: job}, within(400))
	require.Equal(t, "Checked: the files.\n\nIt went well.\n\nShip it.\n\nstarter show k3f9", m.Body)
}

func TestAStalledJobSaysSo(t *testing.T) {
	job := task.Task{Spec: task.Spec{ID: "k3f9", Title: "train"}, State: task.Running}
	notice := noticeOf(job)
	notice.Kind = task.NoticeStalled
	require.Equal(t, "⏳ running: train [gone quiet]", compose(notice, within(400)).Title)
}

func TestAnUnknownExitCodeIsNeitherSuccessNorFailure(t *testing.T) {
	job := ended("k3f9", 0, "x")
	job.Outcome = &task.Outcome{Kind: task.Ended}
	require.Equal(t, "🏁 ended: train [applicable]", title(noticeOf(job)))
}

func TestAReusedTaskIDIsAnotherMessage(t *testing.T) {
	first, second := ended("build", 0, "x"), ended("build", 0, "x")
	second.CreatedAt = time.Now()
	require.NotEqual(t, messageID(noticeOf(first)), messageID(noticeOf(second)))
}

func FuzzCompose(f *testing.F) {
	f.Add("title", "a\n\n[… b\n\nc", "report\n\n", uint16(100))
	f.Fuzz(func(t *testing.T, name, output, report string, room uint16) {
		job := ended("k3f9", 0, output)
		job.Title, job.Report = name, &task.Report{State: task.ReportDone, Text: report}
		fits := within(int(room) + 2*lastLineBytes)
		m := compose(noticeOf(job), fits)
		require.True(t, fits(m))
		require.True(t, utf8.ValidString(m.Text()))
		require.NotContains(t, m.Title, "\n")
		require.Contains(t, m.Body, "starter show k3f9")
	})
}
