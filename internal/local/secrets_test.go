package local

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

func taskWithLog(t *testing.T, log string) (*Machine, home.TaskDir) {
	t.Helper()
	m, err := Open(Options{Dir: t.TempDir(), Supervisor: []string{"unused"}, Env: []string{}})
	require.NoError(t, err)
	t.Cleanup(func() { _ = m.Close() })
	dir := m.Dir("t1")
	require.NoError(t, os.MkdirAll(dir.Path(), home.DirMode))
	require.NoError(t, dir.WriteRequest(home.Request{Spec: task.Spec{Argv: []string{"true"}, Dir: t.TempDir()}}))
	require.NoError(t, dir.WriteCaller(home.Caller{}))
	require.NoError(t, os.WriteFile(dir.Path(home.LogFile), []byte(log), home.FileMode))
	return m, dir
}

func TestALogWithNoSecretsIsNotLeftOpen(t *testing.T) {
	_, dir := taskWithLog(t, "nothing here\n")
	// A collection would close a forgotten file.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	openFiles := func() int {
		entries, err := os.ReadDir("/dev/fd")
		require.NoError(t, err)
		return len(entries)
	}
	before := openFiles()
	for range 20 {
		_, err := secretsInLog(dir, nil)
		require.NoError(t, err)
	}
	require.LessOrEqual(t, openFiles(), before)
}

func TestASearchGoesOnFromALineThatWasHalfWritten(t *testing.T) {
	const first, second = "Zq7#Lw2Xv9(Rk4T", "b8Nm3;Hc6Jd5&Fg1"
	log := "API_TOKEN=" + first + "\n" + strings.Repeat("filler\n", 100_000) + "- name: DB_PASSWORD\n  value: " + second + "\n"
	m, dir := taskWithLog(t, log[:len(log)-9])
	require.Contains(t, m.Secrets("t1"), first)
	require.FileExists(t, dir.Path(searchFile))

	require.NoError(t, os.WriteFile(dir.Path(home.LogFile), []byte(log), home.FileMode))
	require.ElementsMatch(t, []string{first, second}, m.Secrets("t1"))

	require.NoError(t, m.retire("t1"))
	require.ElementsMatch(t, []string{first, second}, m.Secrets("t1"))
	require.NoFileExists(t, dir.Path(searchFile))
}

func TestRetiringKeepsTheProcessOfAJobThatHasNotEnded(t *testing.T) {
	for _, ended := range []bool{false, true} {
		m, dir := taskWithLog(t, "")
		require.NoError(t, home.Write(dir, home.JobFile, 1))
		if ended {
			require.NoError(t, home.Write(dir, home.ExitFile, 1))
		}
		require.NoError(t, m.retire("t1"))
		require.Equal(t, !ended, dir.Has(home.JobFile))
	}
}
