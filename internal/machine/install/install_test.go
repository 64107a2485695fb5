package install

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// put writes both programs as a package of some version would, and returns the build that they offer.
func put(t *testing.T, i Install, version string, year int) string {
	t.Helper()
	t.Cleanup(func() { packaged = "" })
	packaged = version
	for _, path := range []string{i.Starter(), i.Worker()} {
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\necho worker %s\n", version), 0o700))
		at := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		require.NoError(t, os.Chtimes(path, at, at))
	}
	return i.Build()
}

func TestWhichBuildFromSourceReplacesARunningWorker(t *testing.T) {
	for _, version := range []string{"(devel)", "v0.2.1-0.20270104000000-abcdefabcdef+dirty"} {
		own, other := Install(t.TempDir()), Install(t.TempDir())
		before := put(t, own, version, 2020)
		running := put(t, own, version, 2021)
		assert.False(t, own.Outdates(running, running))
		assert.False(t, own.Outdates("", running))
		assert.False(t, own.Outdates(before, running), "a command that began before the upgrade")
		assert.False(t, own.Outdates(put(t, other, version, 2019), running), "an older install")
		assert.True(t, own.Outdates(put(t, other, version, 2022), running), "a newer install")
		assert.True(t, own.Outdates(put(t, own, version, 2018), running), "older binaries put back in place")
	}
}

func TestTheNewerPackageIsToldByItsVersion(t *testing.T) {
	own, other := Install(t.TempDir()), Install(t.TempDir())
	running := put(t, own, "v0.10.0", 2021)
	assert.False(t, own.Outdates(put(t, other, "v0.9.0", 2022), running), "an old version that was installed later")
	assert.False(t, own.Outdates("1-7fffffffffffffff", running), "a release that names no version")
	assert.False(t, own.Outdates(put(t, other, "v0.10.0", 2022), running), "a second install of the same version")
	assert.True(t, own.Outdates(put(t, other, "v0.11.0", 2019), running), "a new version with an old time")
	assert.True(t, own.Outdates(put(t, own, "v0.10.1", 2021), running), "a replacement of equal time and size")

	require.NoError(t, os.Remove(own.Worker()))
	assert.True(t, own.Outdates(put(t, other, "v0.10.0", 2019), running), "the worker's own programs are gone")
	assert.False(t, own.Outdates(put(t, other, "v0.9.0", 2019), running), "an older version may not open the newer one's files")
}

func TestAnInstallInTheMiddleOfAnUpgradeIsNotWhole(t *testing.T) {
	i := Install(t.TempDir())
	put(t, i, "v1.0.0", 2020)
	assert.True(t, i.IsWhole(t.Context()))
	packaged = "v1.1.0"
	assert.False(t, i.IsWhole(t.Context()), "the worker is still the last package's")
	require.NoError(t, os.WriteFile(i.Worker(), []byte("\x7fELF"), 0o700))
	assert.False(t, i.IsWhole(t.Context()), "the worker is half written")
}

func TestTheCopyFollowsOnlyANewerPackage(t *testing.T) {
	i, env := Install(t.TempDir()), program.Env{"HOME=" + t.TempDir()}
	assert.Equal(t, i, i.Lasting(env), "a build from source needs no copy")
	put(t, i, "v1.0.0", 2020)
	forJobs, err := i.ForJobs(env)
	require.NoError(t, err)
	assert.Equal(t, i, forJobs)
	assert.NoDirExists(t, string(Copy(env)), "no agent was set up")
	require.NoError(t, i.MakeCopy(env))
	assert.False(t, i.NeedsCopy(env))
	for _, step := range [][2]string{{"v1.1.0", "v1.1.0"}, {"v0.9.0", "v1.1.0"}} {
		put(t, i, step[0], 2021)
		forJobs, err = i.ForJobs(env)
		require.NoError(t, err)
		assert.Equal(t, step[0] == step[1], forJobs == Copy(env))
		program, err := os.ReadFile(i.Lasting(env).Starter())
		require.NoError(t, err)
		assert.Contains(t, string(program), step[1])
	}
}

func TestTheNameThatWorks(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	i, bin := Install(dir), t.TempDir()
	put(t, i, "v1.0.0", 2020)
	env := program.Env{"PATH=" + bin, "HOME=" + t.TempDir()}
	assert.Equal(t, i.Starter(), i.Typed(env))

	t.Log("a Temporal sample has taken the name")
	require.NoError(t, os.WriteFile(bin+"/starter", []byte("#!/bin/sh\n"), 0o700))
	require.NoError(t, os.Symlink(i.Starter(), bin+"/rouse"))
	assert.Equal(t, []string{"rouse", "rouse"}, []string{i.Typed(env), i.Command(env)})

	launcher, err := os.ReadFile("../../../packaging/launcher")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(bin+"/starter", launcher, 0o700))
	assert.Equal(t, []string{"starter", "rouse"}, []string{i.Typed(env), i.Command(env)})
	assert.Equal(t, i.Starter(), i.Typed(env.With("npm_command", "exec")))

	require.NoError(t, i.MakeCopy(env))
	assert.Equal(t, Copy(env).Starter(), i.Command(env))
}
