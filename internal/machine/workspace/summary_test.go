package workspace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestManyChangesAreSummedUp(t *testing.T) {
	const many = "many() { mkdir -p $1; (cd $1; touch $(seq $2)); }; "
	for name, c := range map[string]changeCase{
		"a few stay whole":  {change: many + "many a/b 2; many c 1", want: list("a/b/1 was added", "a/b/2 was added", "c/1 was added")},
		"one among many":    {change: many + "many gen/deep 200; echo >src/a.go", want: list("200 files changed in gen/deep/", "src/a.go changed")},
		"by subdirectory":   {change: many + "many src/x 9; many src/y 30; echo >src/a.go", want: list("30 files changed in src/y/", "9 files changed in src/x/", "src/a.go changed")},
		"at the root":       {change: many + "many . 50; many src 1", want: list("50 files changed in the top directory", "src/1 was added")},
		"many in one place": {change: many + "for d in 1 2 3 4 5 6 7; do many pkg/$d 2; done", want: list("14 files changed in pkg/")},
		"everywhere": {
			change: many + "for d in 2 3 4 5 6 7 8 9; do many d$d $d; done",
			want:   list("5 files changed in d5/", "6 files changed in d6/", "7 files changed in d7/", "8 files changed in d8/", "9 files changed in d9/", "and 9 more files changed"),
		},
	} {
		c.setup = project
		t.Run(name, c.run)
	}
}

func TestASecondEditHasAnotherState(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{})
	states := func(script string) (states []string) {
		f.sh(script)
		reading, err := f.Rehash(t.Context(), job.Scope)
		require.NoError(t, err)
		for _, d := range reading.Differences {
			states = append(states, string(d.State))
		}
		require.Len(t, states, 2)
		return states
	}
	first := states("mkdir gen; (cd gen; touch $(seq 20)); echo 1 >src/a.go")
	require.Equal(t, first, states("touch gen/7 src/a.go"))
	second := states("echo 2 >gen/7")
	require.NotEqual(t, first[0], second[0])
	require.Equal(t, first[1], second[1])
	require.NotEqual(t, second[1], states("echo 2 >src/a.go")[1])
}

func TestASummaryHoldsEveryPathOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var paths []string
		for i := range 1 + random.IntN(30) {
			dir := ""
			for range random.IntN(4) {
				dir = join(dir, fmt.Sprint("d", random.IntN(8)))
			}
			paths = append(paths, join(dir, fmt.Sprint(i)))
		}
		groups, all := sumUp(paths, maxReasons)
		require.LessOrEqual(t, len(groups)+min(1, len(all)), maxReasons)
		for _, g := range groups {
			for _, path := range g.paths {
				_, inside := under(g.dir, path)
				require.True(t, inside, "%s is not in %s", path, g.dir)
			}
			all = append(all, g.paths...)
		}
		require.Equal(t, slices.Sorted(slices.Values(paths)), slices.Sorted(slices.Values(all)))
	}
}
