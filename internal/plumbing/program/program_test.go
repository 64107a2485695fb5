package program

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func shell(line string) Command {
	env := Env{"PATH=" + os.Getenv("PATH")}
	return Command{Argv: env.Shell(line), Env: env}
}

func TestFailureGivesTheLastLine(t *testing.T) {
	_, err := shell("echo progress; echo one >&2; echo the cause >&2; exit 3").Run(t.Context())
	var exit *ExitError
	require.ErrorAs(t, err, &exit)
	require.Equal(t, 3, exit.Code)
	require.ErrorContains(t, err, "exit status 3: the cause")
}

func TestNoEnvironmentMeansNone(t *testing.T) {
	t.Setenv("WORKERS_OWN", "1")
	out, err := Command{Argv: []string{"env"}}.Run(t.Context())
	require.NoError(t, err)
	require.Empty(t, out.Stdout)
}

func TestProgramsAreFoundOnTheCallersPath(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	require.NoError(t, os.Symlink("/bin/sh", filepath.Join(dir, "bin", "mine")))
	path, err := Env{"PATH=bin"}.LookPath("mine", dir)
	require.NoError(t, err)
	require.Equal(t, filepath.Join(dir, "bin", "mine"), path)
	_, err = Env{"PATH=bin"}.LookPath("sh", dir)
	require.ErrorIs(t, err, exec.ErrNotFound)
}

func TestLongOutputKeepsItsStartAndItsEnd(t *testing.T) {
	out, err := shell("echo first; head -c 20000000 /dev/zero; echo; echo last").Run(t.Context())
	require.NoError(t, err)
	require.LessOrEqual(t, len(out.Stdout), maxOutputBytes+maxPipeBytes)
	require.Equal(t, "first\n", string(out.Stdout[:6]))
	require.True(t, LastLine(out.Stdout) == "last")
}

func TestOutputStillInThePipeAtTheDeadlineIsKept(t *testing.T) {
	s, err := newStream()
	require.NoError(t, err)
	defer s.close()
	// As on a machine too busy to have read it in time.
	require.NoError(t, s.reader.SetReadDeadline(time.Now()))
	s.copied <- <-s.copied
	_, err = s.writer.WriteString("conflict\n")
	require.NoError(t, err)
	require.Equal(t, "conflict\n", string(s.finish(time.Now())))
}

func TestAChildThatKeepsThePipesIsNotWaitedFor(t *testing.T) {
	leash, held, err := os.Pipe()
	require.NoError(t, err)
	defer leash.Close()
	defer held.Close()
	command := shell("read -r _ <&3 & echo done")
	command.Inherit = []*os.File{leash}
	out, err := command.Run(t.Context())
	require.NoError(t, err)
	require.Equal(t, "done\n", string(out.Stdout))
}

func TestQuote(t *testing.T) {
	for _, word := range []string{"", "plain/path-1.0", "it's a $HOME `id` \\ \"*\"\n;", "a b"} {
		said, err := exec.Command("/bin/sh", "-c", "printf '[%s]' "+Quote(word)).Output()
		require.NoError(t, err)
		require.Equal(t, "["+word+"]", string(said))
	}
}

func TestStopEndsTheProgramsChildrenToo(t *testing.T) {
	fromChild, held, err := os.Pipe()
	require.NoError(t, err)
	defer fromChild.Close()
	ctx, stop := context.WithCancel(t.Context())
	command := shell("(echo >&3; exec sleep 600) & wait")
	command.Inherit = []*os.File{held}
	go func() {
		_, _ = fromChild.Read(make([]byte, 1))
		stop()
	}()
	_, err = command.Run(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, held.Close())
	_, err = fromChild.Read(make([]byte, 1))
	require.EqualError(t, err, "EOF", "the pipe ends only once the child is gone")
}

func TestAProgramGetsAllItsInputThoughItsCallerIsKilled(t *testing.T) {
	const size, callerVariable = 2 * maxPipeBytes, "ROUSE_TEST_CALLER"
	if os.Getenv(callerVariable) != "" {
		command := shell("kill -KILL $PPID; wc -c >&3")
		command.Stdin, command.Inherit = make([]byte, size), []*os.File{os.Stdout}
		_, err := command.Run(t.Context())
		t.Fatal("the caller has outlived the program:", err)
	}
	caller := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	caller.Env = append(os.Environ(), callerVariable+"=1")
	counted, err := caller.Output()
	require.ErrorContains(t, err, "killed")
	require.Equal(t, strconv.Itoa(size), strings.TrimSpace(string(counted)))
}

func TestInputCanBeOpenedByNameAndLeavesNoFile(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	command := shell("cat /dev/stdin; ls -A " + Quote(temporary))
	command.Stdin = []byte("a notice\n")
	out, err := command.Run(t.Context())
	require.NoError(t, err)
	require.Equal(t, "a notice\n", string(out.Stdout))
}
