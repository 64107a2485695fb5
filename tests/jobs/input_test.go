package jobs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// bash runs a script as the user would, whatever its exit code.
func bash(h *rig.Home, script string) rig.Result {
	h.T.Helper()
	return h.Finish(h.Program("bash", "-c", script+"\nexit $?"))
}

func requireRefusal(t *testing.T, got rig.Result, words string) {
	t.Helper()
	require.Equal(t, 64, got.Code, got)
	require.Contains(t, got.Stderr, words)
	require.Empty(t, got.Stdout)
}

func TestInput(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Must("daemon", "start")
	cases(t, h, map[string]func(*testing.T, *rig.Home){
		"what is piped to run arrives, or run names the flag": func(t *testing.T, h *rig.Home) {
			for _, line := range []string{
				"echo new | starter run --wait -- tee f",
				"starter run --wait -- tee f <<END\nnew\nEND",
				"(sleep 0.5; echo new) | starter run --wait -- tee f",
				"(sleep 0.5; echo new) | sh -c 'starter run --wait -- tee f; exit $?'",
				"echo new | sh -c 'starter run --wait -- tee f; exit $?'",
			} {
				h.Write("f", "old\n")
				got := bash(h, line)
				if got.Code == 0 {
					require.Equal(t, "new\n", h.Read("f"), line)
					continue
				}
				requireRefusal(t, got, "--stdin")
				require.Equal(t, "old\n", h.Read("f"), line)
			}
		},
		"a pipe or a file that is plainly the job's needs no flag": func(t *testing.T, h *rig.Home) {
			content := strings.Repeat("\x00\xff\r\n", 100_000)
			h.Write("in", content)
			require.Zero(t, bash(h, "starter run --wait -- sh -c 'cat > copy' < in").Code)
			require.True(t, content == h.Read("copy"))
			if !rig.Portable {
				require.Zero(t, bash(h, "cat in | starter run --wait -- sh -c 'cat > piped'").Code)
				require.True(t, content == h.Read("piped"))
			}
		},
		"--stdin takes all of it, however it comes": func(t *testing.T, h *rig.Home) {
			got := bash(h, "(echo one; sleep 0.3; echo two) | sh -c 'starter run --stdin --wait -- tee f; exit $?'")
			require.Zero(t, got.Code, got)
			require.Equal(t, "one\ntwo\n", h.Read("f"))
		},
		"a loop over lines loses no turn": func(t *testing.T, h *rig.Home) {
			h.Write("list", "a\nb\nc\n")
			loop := func(flags string) string {
				return `while read -r name; do starter run --wait ` + flags + ` -- sh -c "cat; echo $name >> ran" > /dev/null || echo "$name refused"; done`
			}
			require.Empty(t, bash(h, loop("")+" < list").Stdout)
			require.Empty(t, bash(h, "cat list | "+loop("--no-stdin")).Stdout)
			require.Equal(t, "a\nb\nc\na\nb\nc\n", h.Read("ran"))

			got := bash(h, "cat list | "+loop(""))
			require.Contains(t, got.Stdout, "a refused\nb refused\n")
			require.Contains(t, got.Stderr, "--no-stdin")
		},
		"input that does not end is refused": func(t *testing.T, h *rig.Home) {
			requireRefusal(t, bash(h, "yes | starter run --stdin -- true"), "--shell")
			latch := h.Latch()
			requireRefusal(t, bash(h, "{ echo some; "+latch.Wait()+"; } | { starter run -- true; code=$?; "+latch.Opener()+"; exit $code; }"), "--stdin")
		},
		"input does not go to another machine in silence": func(t *testing.T, h *rig.Home) {
			requireRefusal(t, bash(h, "echo x | starter run --stdin --on gpu -- cat"), "another machine")
		},
		"the input is part of the request": func(t *testing.T, h *rig.Home) {
			require.Zero(t, bash(h, "echo one | starter run --stdin --id with-input --wait -- cat").Code)
			require.Contains(t, bash(h, "echo one | starter run --stdin --id with-input -- cat").Stderr, "started before")
			requireRefusal(t, bash(h, "echo two | starter run --stdin --id with-input -- cat"), "another request")
			requireRefusal(t, h.Starter("run", "--id", "with-input", "--", "cat"), "another request")
			require.Equal(t, "one", rig.JSON[task.Task](h, "rerun", "with-input", "--wait").Tail)
		},
	})
}
