package workspace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// manyFiles has long names, odd ones, and ones that sort on either side of a directory.
const manyFiles = `mkdir -p a a.b a/deep; long=$(printf 'n%.0s' $(seq 200)); echo >"a/$long"; echo >"a/deep/$long"; echo >a.b/c; echo >a-z
for i in $(seq 300); do echo $i >a/f$i; done; for name in b bb bbb bbbb bbbbb bbbbbb bbbbbbb bbbbbbbb 'é
x'; do echo >"$name"; done; ln -s b link
`

const splitEdits = `git config splitIndex.maxPercentChange 100; git update-index --split-index
git rm -q 'a/f1*' bb; for i in $(seq 200 299) 7; do echo again >a/f$i; done; echo >a/added; echo >0first; git add -A; ls .git/sharedindex.*`

func TestTheIndexIsReadAsGitReadsIt(t *testing.T) {
	for name, script := range map[string]string{
		"version 2":        "git init -q;" + manyFiles + commit,
		"version 3":        "git init -q;" + manyFiles + commit + "git update-index --skip-worktree b a/f5",
		"version 4":        "git init -q;" + manyFiles + commit + "git update-index --index-version 4",
		"sha256":           "git init -q --object-format=sha256;" + manyFiles + commit,
		"split":            "git init -q;" + manyFiles + commit + splitEdits,
		"split, version 4": "git init -q; git config index.version 4;" + manyFiles + commit + splitEdits,
		"split, unchanged": "git init -q;" + manyFiles + commit + "git update-index --split-index",
		"extensions":       "git init -q; git config feature.manyFiles true; git config index.threads 2;" + manyFiles + commit + "git status",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, script)
			r, err := openRepo(t.Context(), git{f.dir, f.env}, "")
			require.NoError(t, err)
			var read, listed []string
			for dir, files := range r.index.files {
				for _, tracked := range files {
					path := join(dir, tracked.name)
					read = append(read, fmt.Sprintf("%x %s", tracked.id, path))
					found, _ := r.index.files.get(path)
					require.Equal(t, tracked.entry, found, "the listing is sorted")
					now, err := lstat(join(f.dir, path))
					require.NoError(t, err)
					require.Equal(t, []int64{now.mtime, now.ctime}, []int64{tracked.mtime, tracked.ctime}, path)
					require.Equal(t, []int64{now.size, int64(uint32(now.inode))}, []int64{tracked.size, int64(tracked.inode)}, path)
				}
			}
			require.Equal(t, name == "sha256", r.sha256)
			for _, line := range fields(f.sh("git ls-files -z --stage")) {
				listed = append(listed, line[7:47]+" "+line[slices.Index([]byte(line), '\t')+1:])
			}
			require.ElementsMatch(t, listed, read)
		})
	}
}

func TestATrackedFileOutsideASparseCheckoutCounts(t *testing.T) {
	f := newFixture(t, `git init -q; mkdir in out; echo '*.log' >.gitignore; echo | tee in/a out/kept.log out.txt; git add -f out`+commit+
		"git sparse-checkout set --cone --sparse-index in; grep -q sdir .git/index")
	job := f.start(Scope{})
	f.sh("mkdir out; echo | tee out/kept.log out/stray.log; echo edit >out.txt")
	job.expect("out.txt changed", "out/kept.log was added")
}

func TestAConflictIsOneTrackedFile(t *testing.T) {
	f := newFixture(t, "git init -q; echo 1 >a"+commit+"git checkout -qb other; echo 2 >a"+commit+"git checkout -q -; echo 3 >a"+commit+
		"git merge other || git ls-files --unmerged | grep -q a")
	r, err := openRepo(t.Context(), git{f.dir, f.env}, "")
	require.NoError(t, err)
	require.Len(t, r.index.files[""], 1)
}

func TestStatDataInAnUnknownFormVouchesForNothing(t *testing.T) {
	record := "100644 " + strings.Repeat("ab", 20) + " 0\ta\x00"
	x := index{files: listing{}}
	require.NoError(t, x.parse("", record+"  changed at 12.5\n"))
	tracked, listed := x.files.get("a")
	require.True(t, listed)
	require.Zero(t, tracked.stamp)
	require.ErrorContains(t, x.parse("", record+"ctime: 1:2\n"), "upgrade Rouse")
}

func FuzzIndex(f *testing.F) {
	f.Add(newFixture(f, project).sh("git ls-files -z --stage --debug"))
	f.Fuzz(func(t *testing.T, out string) {
		x, count := index{files: listing{}}, 0
		_ = x.parse("", out)
		for _, files := range x.files {
			count += len(files)
		}
		require.LessOrEqual(t, count, strings.Count(out, "\x00")+1)
	})
}
