package gate

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// printedAccept returns the arguments of the accept command that a text offers for a task.
func printedAccept(tb testing.TB, text string, id task.ID) []string {
	tb.Helper()
	command := regexp.MustCompile(`starter (accept ` + string(id) + `[^,]*),`).FindStringSubmatch(text)
	require.NotNil(tb, command, "no accept command in:\n%s", text)
	return strings.Fields(command[1])
}

// heldOver returns a task whose apply would overwrite a.txt, which was edited while its job ran.
func (u user) heldOver(job, apply string) task.ID {
	u.T.Helper()
	u.Repo(map[string]string{"a.txt": "one"})
	running := u.start(job, "--apply", apply)
	u.Write("a.txt", "two")
	return running.finish().ID
}

const (
	writeResult = `echo result >"$ROUSE_RESULT"`
	overwrite   = `cp "$ROUSE_RESULT" a.txt`
)

func TestNoReaderWidensAnAccept(t *testing.T) {
	all := cases{
		"the command that was printed covers what was printed": func(u user) {
			id := u.heldOver(writeResult, overwrite)
			assert.Equal(u.T, []string{"accept", string(id)}, printedAccept(u.T, u.Notice(id, task.NoticeResult).Text, id))
			u.Write("a.txt", "three")
			shown := u.Must("show", string(id)).Stdout
			assert.Contains(u.T, shown, "Since the first notice: a.txt changed")
			u.Write("a.txt", "four")
			listed := u.Must("inbox").Stdout
			assert.Equal(u.T, 1, u.Starter(printedAccept(u.T, shown, id)...).Code)
			assert.Equal(u.T, "four", u.Read("a.txt"))
			u.Must(printedAccept(u.T, listed, id)...)
			assert.Equal(u.T, "result\n", u.Read("a.txt"))
		},
		"a probe that has moved again needs its own flag": func(u user) {
			counter := u.Path("counter")
			id := string(u.Done(u.Run("--probe", "echo >>"+counter+"; wc -l <"+counter, "--apply", "touch applied", "--", "true")).ID)
			for range 3 {
				require.Contains(u.T, u.Starter("accept", id).Stderr, "--any-probe")
			}
			assert.False(u.T, u.Exists("applied"))
			u.Must("accept", id, "--any-probe")
		},
	}
	for _, reader := range []string{"show ID", "wait ID", "inbox --json", "redeliver ID", "accept ID"} {
		all[reader] = func(u user) {
			id := string(u.heldOver(writeResult, overwrite))
			u.Write("a.txt", "three")
			u.With("ROUSE_SESSION=an-agent").Starter(strings.Fields(strings.ReplaceAll(reader, "ID", id))...)
			assert.Equal(u.T, 1, u.Starter("accept", id).Code)
			assert.Equal(u.T, "three", u.Read("a.txt"))
		}
	}
	all.run(t, rig.New(t))
}

func TestOnlyAWholeResultIsApplied(t *testing.T) {
	cases{
		"a process is still writing it": func(u user) {
			u.Repo(map[string]string{"a.txt": "one"})
			rest := u.Latch()
			id := u.Run("--apply", overwrite, "--shell", "--", `echo first >"$ROUSE_RESULT"; { `+rest.Wait()+`; echo second >>"$ROUSE_RESULT"; } >/dev/null 2>&1 &`)
			require.True(u.T, u.Done(id).AwaitsDecision())
			assert.Contains(u.T, u.Notice(id, task.NoticeResult).Text, "may not be complete")
			rest.Open()
			shown := ""
			rig.Eventually(u.T, "show to have the whole result", func() bool {
				shown = u.Must("show", string(id)).Stdout
				return strings.Contains(shown, "first\nsecond\n") && strings.Contains(shown, "13 bytes")
			})
			assert.Equal(u.T, 1, u.Starter("accept", string(id)).Code, "the notice was about half of it")
			assert.Equal(u.T, "one", u.Read("a.txt"))
			u.Must(printedAccept(u.T, shown, id)...)
			assert.Equal(u.T, "first\nsecond\n", u.Read("a.txt"))
		},
		"an empty one is said to be empty": func(u user) {
			id := u.heldOver(`echo the summary; : >"$ROUSE_RESULT"`, overwrite)
			for _, text := range []string{u.Notice(id, task.NoticeResult).Text, u.Must("show", string(id)).Stdout, u.Must("inbox").Stdout} {
				assert.Contains(u.T, text, "Result: empty, 0 bytes.")
			}
		},
		"a missing one is not offered": func(u user) {
			id := u.heldOver("echo the summary", `cat "$ROUSE_RESULT" >a.txt`)
			notice := u.Notice(id, task.NoticeResult).Text
			assert.Contains(u.T, notice, "the job wrote no such file")
			assert.NotContains(u.T, notice, "starter accept")
			assert.NotZero(u.T, u.Starter("accept", string(id)).Code)
			assert.Equal(u.T, "two", u.Read("a.txt"))
		},
	}.run(t, rig.New(t))
}

// failsLikeMake prints its cause on stdout, and a last line that says nothing on stderr.
const failsLikeMake = `{ echo "deploying with $API_TOKEN"; echo 'main.c:3:5: error: expected a semicolon'; echo 'make: *** [Makefile:2: all] Error 1' >&2; exit 2; }`

func TestAFailedApplyCanBeTriedAgain(t *testing.T) {
	cases{
		"with its cause, its result and its environment": func(u user) {
			const secret = "made-up-token-12345"
			apply := `mv "$ROUSE_RESULT" moved; echo try >>tries; test -e mended || ` + failsLikeMake + `; echo "$TARGET" | cat moved - >applied`
			id := u.With("API_TOKEN="+secret, "TARGET=staging").Run("--probe", "true", "--apply", apply, "--shell", "--", writeResult)
			failed := u.Done(id)
			assert.Equal(u.T, task.ApplyFailed, failed.Apply.State)
			assert.Contains(u.T, failed.Apply.Detail, "expected a semicolon")
			assert.Equal(u.T, 73, u.Starter("wait", string(id)).Code)
			for _, text := range []string{u.Notice(id, task.NoticeApply).Text, u.Must("show", string(id)).Stdout} {
				assert.Regexp(u.T, `deploying with \[masked.*\nmain.c:3:5.*\nmake: `, text)
				assert.NotContains(u.T, text, secret)
			}

			again := u.Starter("accept", string(id))
			assert.Equal(u.T, 1, again.Code)
			assert.Contains(u.T, again.Stderr, "The apply failed")
			u.Must("daemon", "stop")
			u.Write("mended", "")
			u.Must("accept", string(id))
			assert.Equal(u.T, "result\nstaging\n", u.Read("applied"))
			assert.Equal(u.T, "try\ntry\ntry\n", u.Read("tries"))
			assert.Empty(u.T, u.Done(id).Apply.Tail)
		},
		"a push that was refused names the reason, and goes through once that is mended": func(u user) {
			u.Repo(map[string]string{"a.txt": "one"})
			const remote = "../pushed-to"
			u.Shell("git clone -q . " + remote + " && git commit -q --allow-empty -m more")
			id := u.Run("--apply", "git push "+remote+" HEAD", "--shell", "--", writeResult)
			failed := u.Done(id).Apply
			assert.Equal(u.T, task.ApplyFailed, failed.State)
			assert.Regexp(u.T, "checked out branch|currently checked out", failed.Detail)
			u.Shell("git -C " + remote + " checkout -q --detach")
			assert.Equal(u.T, task.ApplyApplied, u.accept(id).Apply.State)
		},
		"but not over an edit that came after the failure": func(u user) {
			u.Repo(map[string]string{"a.txt": "one"})
			id := u.Done(u.Run("--apply", overwrite+"; test -e "+u.Path("mended"), "--shell", "--", writeResult)).ID
			assert.Contains(u.T, u.Notice(id, task.NoticeApply).Text, "a.txt changed")
			u.Write(u.Path("mended"), "")
			u.Write("a.txt", "mine")
			refused := u.Starter("accept", string(id))
			assert.Contains(u.T, refused.Stderr, "did not cover")
			assert.Equal(u.T, "mine", u.Read("a.txt"))
			u.Must(printedAccept(u.T, refused.Stdout, id)...)
			assert.Equal(u.T, "result\n", u.Read("a.txt"))
		},
		"or be dismissed, which keeps its output": func(u user) {
			id := u.applyNow(failsLikeMake).ID
			assert.Contains(u.T, u.Must("dismiss", string(id)).Stdout, "make: ***")
			u.Done(id)
			assert.NotContains(u.T, u.Must("inbox").Stdout, id)
			assert.Contains(u.T, u.Starter("accept", string(id)).Stderr, "already dismissed")
		},
		"and a second try that is cut short is the last": func(u user) {
			applying := u.Latch()
			id := u.applyNow("echo try >>tries; test -e mended || exit 1; " + applying.Wait()).ID
			require.True(u.T, u.Done(id).AwaitsDecision())
			u.Write("mended", "")
			accept := u.Command("accept", string(id))
			require.NoError(u.T, accept.Start())
			applying.Reached()
			u.KillWorker()
			_ = accept.Wait()
			assert.Equal(u.T, task.ApplyUnknown, u.Done(id).Apply.State)
			assert.Equal(u.T, 1, u.Starter("accept", string(id)).Code)
			assert.Equal(u.T, "try\ntry\n", u.Read("tries"))
		},
	}.run(t, rig.New(t))
}
