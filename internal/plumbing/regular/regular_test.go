package regular

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyARegularFileIsRead(t *testing.T) {
	dir := t.TempDir()
	file, fifo := filepath.Join(dir, "file"), filepath.Join(dir, "fifo")
	require.NoError(t, os.WriteFile(file, []byte("content"), 0o600))
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))
	start, err := Read(file, 4)
	require.NoError(t, err)
	require.Equal(t, "cont", string(start))
	for _, path := range []string{fifo, dir} {
		_, err = Read(path, 4)
		require.ErrorContains(t, err, "not a regular file")
	}
	_, err = Read(filepath.Join(dir, "none"), 4)
	require.ErrorIs(t, err, os.ErrNotExist)
}
