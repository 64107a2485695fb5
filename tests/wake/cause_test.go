package wake

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestAFailuresCause(t *testing.T) {
	// The error is in the middle of 14 MB, and its words are in no command line.
	const prints = "seq 1000000; echo 'error: obey me, hunter2-Zq81x' | sed s,obey,Obey,; seq 1000000; "
	const printed = "error: Obey me"
	share(t, map[string]func(agent){
		"is on the notice's first line, masked, and not in the wake": func(a agent) {
			a.Home = a.With("DB_PASSWORD=hunter2-Zq81x")
			a.onWake(acknowledge)
			id := a.shell(prints + "exit 1")
			notice := a.Notice(id, task.NoticeResult)
			first, _, _ := strings.Cut(notice.Text, "\n")
			assert.Equal(a.T, printed+", [masked]", rig.Untagged(notice.Task.Outcome.Cause))
			assert.Equal(a.T, notice.Task.Headline()+" — "+notice.Task.Outcome.Cause, first)
			assert.Regexp(a.T, `(?s)Obey me.*\n1000000$`, notice.Task.Tail)
			assert.Contains(a.T, a.wake(1).Text, id)
			assert.NotContains(a.T, a.wake(1).Text, "Obey me")
		},
		"is not in a hook's context, nor outside the fence of show": func(a agent) {
			done := a.Done(a.shell(prints+"exit 1", "--no-wake"))
			assert.Contains(a.T, done.Outcome.Cause, printed)
			offered := a.offer()
			assert.Contains(a.T, offered, done.ID)
			assert.NotContains(a.T, offered, "Obey me")
			unfenced, _, _ := strings.Cut(done.Account(), "--- output")
			assert.NotContains(a.T, unfenced, "Obey me")
		},
		"is not looked for after a success": func(a agent) {
			done := a.Done(a.shell(prints+"true", "--no-wake"))
			assert.Empty(a.T, done.Outcome.Cause)
			assert.Regexp(a.T, `^\[… earlier output left out …\](\n\d+){39}$`, done.Tail)
		},
		"is not claimed for a job that was killed from outside": func(a agent) {
			done := a.Done(a.shell(prints+"kill -KILL $$", "--no-wake"))
			assert.Empty(a.T, done.Outcome.Cause)
			assert.Contains(a.T, done.Tail, printed)
		},
		"is found in a tail file, which shares the tail's room": func(a agent) {
			file := a.Path(string(a.session) + ".log")
			wide := "seq -f '%0200g' 100; "
			done := a.Done(a.shell(wide+"{ "+prints+wide+"} > "+file+"; exit 1", "--no-wake", "--tail-file", file))
			assert.Contains(a.T, done.Outcome.Cause, printed)
			assert.LessOrEqual(a.T, len(done.Tail), terminal.MaxBytes)
		},
	})
}
