package install

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichBuildReplacesARunningWorker(t *testing.T) {
	built := func(i Install, year int) string {
		require.NoError(t, os.WriteFile(i.Worker(), nil, 0o700))
		at := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		require.NoError(t, os.Chtimes(i.Worker(), at, at))
		return i.Build()
	}
	own, other := Install(t.TempDir()), Install(t.TempDir())
	before := built(own, 2020)
	running := built(own, 2021)
	assert.False(t, own.Outdates(running, running))
	assert.False(t, own.Outdates("", running))
	assert.False(t, own.Outdates(before, running), "a command that began before the upgrade")
	assert.False(t, own.Outdates(built(other, 2019), running), "an older install")
	assert.True(t, own.Outdates(built(other, 2022), running), "a newer install")
	assert.True(t, own.Outdates(built(own, 2018), running), "older binaries put back in place")
}
