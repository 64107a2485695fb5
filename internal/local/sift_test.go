package local

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/cause"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/parts"
)

func TestAFailureThatTheLogsCapHasCutOutIsStillFound(t *testing.T) {
	s := &sifting{dir: home.TaskDir(t.TempDir()), stop: func() {}}
	path, passes := s.dir.Path(home.LogFile), strings.Repeat("ok  pkg\n", 1<<18)
	require.NoError(t, os.WriteFile(path, []byte(passes+passes+"panic: cut out\n"+passes), home.FileMode))
	steps := 1
	for s.step() {
		steps++
	}
	require.Greater(t, steps, 1, "a step is bounded")

	// The cap keeps the head, and later output comes to lie where the sieve has been.
	head := int64(len(passes))
	require.NoError(t, s.dir.WriteCut(home.Cut{Head: head, Resume: head, Dropped: 2 * head}))
	require.NoError(t, os.WriteFile(path, []byte(passes+"error: after the cut\n"+passes), home.FileMode))
	log, err := openLog(path)
	require.NoError(t, err)
	defer log.file.Close()
	sifted := s.handOver([]parts.Log{log.Log})[0]
	found, err := cause.Find(sifted.Content, sifted.Size, nil, terminal.MaxBytes)
	require.NoError(t, err)
	require.Regexp(t, `(?s)panic: cut out\n.*error: after the cut\n`, found.Tail)
}
