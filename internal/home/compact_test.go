package home

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

func TestCompactKeepsBothRecordsInOneFile(t *testing.T) {
	type exit struct {
		LogSize int64 `json:"log_size"`
	}
	dir := TaskDir(t.TempDir())
	request := Request{Spec: task.Spec{Argv: []string{"echo", "\xff"}, Dir: "/work"}, LogCap: 1<<62 + 1}
	require.NoError(t, dir.WriteRequest(request))
	require.NoError(t, Write(dir, JobFile, 1))
	require.NoError(t, dir.Compact())
	require.True(t, dir.Has(JobFile), "a job that has not ended must still be found")

	require.NoError(t, Publish(dir, ExitFile, exit{LogSize: 7}))
	for range 2 {
		require.NoError(t, dir.Compact())
		asked, err := dir.Request()
		require.NoError(t, err)
		require.Equal(t, request, asked)
		ended, err := Read[exit](dir, ExitFile)
		require.NoError(t, err)
		require.Equal(t, exit{LogSize: 7}, ended)
	}
	entries, err := os.ReadDir(dir.Path())
	require.NoError(t, err)
	require.Len(t, entries, 2)
	first, _ := entries[0].Info()
	second, _ := entries[1].Info()
	require.True(t, os.SameFile(first, second))
}
