//go:build !portable

package workspace

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
)

// model follows one task by asking git for the list of files and reading them whole.
type model struct {
	running
	base     map[string]string
	differed map[string]bool
	ended    bool
}

func (f *fixture) stateOf(path string) string {
	info, err := os.Lstat(filepath.Join(f.dir, path))
	if err != nil || info.IsDir() {
		return ""
	}
	if target, err := os.Readlink(filepath.Join(f.dir, path)); err == nil {
		return "link " + target
	}
	data, err := os.ReadFile(filepath.Join(f.dir, path))
	require.NoError(f, err)
	return fmt.Sprint(info.Mode()&0o100, string(data))
}

func (f *fixture) listed() map[string]string {
	files := map[string]string{}
	for _, path := range fields(f.sh("git ls-files -z --cached --others --exclude-standard")) {
		if state := f.stateOf(path); state != "" {
			files[path] = state
		}
	}
	return files
}

// step returns the differences from the baseline, and notes them.
func (m *model) step(listed map[string]string) []string {
	changes := []string{}
	for path := range listed {
		if m.base[path] == "" {
			changes = append(changes, path+" was added")
		}
	}
	for path, was := range m.base {
		switch now := m.stateOf(path); now {
		case was:
			continue
		case "":
			changes = append(changes, path+" was deleted")
		default:
			changes = append(changes, path+" changed")
		}
		m.differed[path] = m.differed[path] || !m.ended
	}
	slices.Sort(changes)
	return changes
}

// everyChange lists the changes one by one, where a reading would sum them up.
func (m *model) everyChange(mustScan bool) []string {
	var differences []envelope.Difference
	_, err := m.within(m.Context(), m.Task, func(ctx context.Context) (envelope.Reading, error) {
		r, err := m.report(ctx, m.Scope, mustScan)
		if err == nil {
			for path, c := range r.changes {
				differences = append(differences, envelope.Difference{Code: c.code, Subject: r.relative(path)[0]})
			}
		}
		return envelope.Reading{}, err
	})
	require.NoError(m, err)
	return inWords(differences)
}

func present(details []string) []string {
	return slices.DeleteFunc(append([]string{}, details...), func(d string) bool { return strings.Contains(d, "while the job ran") })
}

// Each operation is listed with whether it may remove a file and write the same
// bytes back, or hide it from the watcher. Until one does, the answer must be exact.
var operations = []struct {
	script string
	rough  bool
}{
	{"mkdir -p $D; [ ! -L $F ] && echo $N >$F", false},
	{"mkdir -p $D; echo $N >tmp; mv tmp $F", false},
	{"[ -f $F ] && cp -p $F tmp && mv tmp $F", false},
	{"touch -c $F", false},
	{"[ ! -L $F ] && chmod +x $F", false},
	{"[ ! -L $F ] && chmod -x $F", false},
	{"rm $F", false},
	{"rm -r $D", false},
	{"mv $F $D/moved", false},
	{"git add -A", false},
	{"git add -f $F", false},
	{"git commit -qam x", false},
	{"ln -sf none$N $F", true},
	{"[ ! -e e ] && mv $D e", true},
	{"[ ! -e $D ] && mv e $D", true},
	{"git rm -q --cached $F", true},
	{"git checkout -q .", true},
	{"git stash -q", true},
	{"git stash pop -q", true},
	{"echo $D >.gitignore", true},
	{"echo f$N >.git/info/exclude", true},
}

func TestRandomOperationsAgreeWithAModel(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, exact := rand.New(rand.NewPCG(seed, 1)), seed%2 == 0
			f := newFixture(t, "git init -q; mkdir -p a/c b; echo 0 | tee a/f0 a/f1 b/f0 a/c/f0"+commit+"echo 1 >b/f1")
			var models []*model
			history := new(strings.Builder)
			for step := range 60 {
				if step%20 == 0 {
					models = append(models, &model{running: f.start(Scope{}), base: f.listed(), differed: map[string]bool{}})
				}
				op := operations[random.IntN(len(operations))]
				if exact && op.rough {
					continue
				}
				dir := []string{"a", "b", "a/c"}[random.IntN(3)]
				script := fmt.Sprintf("D=%s F=%[1]s/f%d N=%d; (%s) || :\n", dir, random.IntN(2), random.IntN(2), op.script)
				history.WriteString(script)
				f.sh(script)
				listed := f.listed()
				for _, m := range models {
					want, got := m.step(listed), m.everyChange(false)
					require.Equal(t, want, present(got), history.String())
					for path := range m.base {
						if back := m.stateOf(path) == m.base[path]; back && (exact || m.differed[path]) {
							require.Equal(t, m.differed[path], slices.Contains(got, path+restored) || slices.Contains(got, path+unsure), "%s\n%s", path, history)
						}
					}
					if random.IntN(40) == 0 {
						m.end()
						m.ended = true
					}
				}
			}
			for _, m := range models {
				m.expect(m.details(f.Rehash(t.Context(), m.Scope))...)
			}
			f.restart()
			for _, m := range models {
				require.Equal(t, m.step(f.listed()), present(m.everyChange(true)), history.String())
			}
		})
	}
}
