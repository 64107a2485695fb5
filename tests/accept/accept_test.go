// Package accept mixes edits, readers of every kind and accepts by several people, and checks
// that no accept applies over a change that was not shown to the one who accepts.
//
// It speaks only JSON, HTML and text, so that it also runs against the binaries of a release.
package accept

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var (
	seed   = flag.Uint64("seed", 1, "fixes the edits, the readings and the accepts")
	rounds = flag.Int("rounds", 16, "how many results are held")
)

const (
	people        = 3
	stepsPerRound = 14
)

var names = []string{"a.txt", "b.txt"}

// versions holds the version of each file. Version 0 is the one that the job started from.
type versions map[string]int

var versionLine = regexp.MustCompile(`(\w+\.txt) version (\d+)`)

func versionsIn(text string) versions {
	found := versions{}
	for _, line := range versionLine.FindAllStringSubmatch(text, -1) {
		var version int
		_, _ = fmt.Sscan(line[2], &version)
		found[line[1]] = max(found[line[1]], version)
	}
	return found
}

// view is what a person has in front of them: the files as they were shown, and the way to accept from there.
type view struct {
	name   string
	shown  versions
	accept func()
}

// round is one held result. Its apply writes down the files that it finds, which is the test's only evidence.
type round struct {
	*world
	id       task.ID
	files    versions
	edits    int
	noticed  versions
	evidence string
	story    []string
}

func (w *world) newRound(t *testing.T) *round {
	t.Helper()
	own := *w
	own.Home = w.For(t)
	r := &round{world: &own, files: versions{}, evidence: own.Work + ".applied"}
	for _, name := range names {
		r.write(name, 0)
	}
	r.Repo(nil)
	latch := r.Latch()
	r.id = r.Run("--apply", "cat "+strings.Join(names, " ")+" >>"+r.evidence, "--shell", "--", latch.Wait())
	r.edit(names[0])
	latch.Open()
	require.True(t, r.Done(r.id).AwaitsDecision())
	r.noticed = maps.Clone(r.files)
	return r
}

func (r *round) write(name string, version int) {
	r.files[name] = version
	r.Write(name, fmt.Sprintf("%s version %d\n", name, version))
}

func (r *round) edit(name string) {
	r.edits++
	r.write(name, r.edits)
	r.story = append(r.story, fmt.Sprintf("%s becomes version %d", name, r.edits))
}

// accept reports whether the result was applied, and fails the test if that was over a version that the view did not show.
func (r *round) accept(person int, from view) bool {
	r.story = append(r.story, fmt.Sprintf("person %d accepts from %s, which showed %v", person, from.name, from.shown))
	from.accept()
	r.Done(r.id)
	if !r.Exists(r.evidence) {
		return false
	}
	for name, version := range versionsIn(r.Read(r.evidence)) {
		assert.True(r.T, version == 0 || version == from.shown[name], "applied over version %d of %s, unseen:\n%s", version, name, strings.Join(r.story, "\n"))
	}
	return true
}

func pick[T any](random *rand.Rand, all []T) T { return all[random.IntN(len(all))] }

func TestNoAcceptAppliesOverAnUnseenChange(t *testing.T) {
	w := newWorld(t)
	// The readers take turns, so that each has some with any seed.
	turns, readings, refused := slices.Sorted(maps.Keys(readers)), 0, 0
	for i := range *rounds {
		t.Run(fmt.Sprint("round ", i), func(t *testing.T) {
			random, r := rand.New(rand.NewPCG(*seed, uint64(i))), w.newRound(t)
			var views [people]view
			for person := range views {
				views[person] = pick(random, r.noticeViews())
			}
			for range stepsPerRound {
				switch person, step := random.IntN(people), random.IntN(10); {
				case step < 3:
					r.edit(pick(random, names))
				case step < 7:
					name := turns[readings%len(turns)]
					r.story, readings = append(r.story, fmt.Sprintf("person %d reads with %s", person, name)), readings+1
					// A person may go on from what they have just read, or it was a status bar or an agent that read it.
					if read := readers[name](r); read.accept != nil && random.IntN(2) == 0 {
						read.name, views[person] = name, read
					}
				case r.edits == 1:
					// Until the second edit, every view is up to date, and an accept would only end the round.
				case r.accept(person, views[person]):
					return
				default:
					refused++
				}
			}
			// Refusing everything would be safe too, so a view that is up to date must get through.
			name := pick(random, alwaysFresh)
			fresh := readers[name](r)
			fresh.name = name
			require.True(t, r.accept(0, fresh), strings.Join(r.story, "\n"))
		})
	}
	t.Logf("%d readings, and %d accepts that were refused", readings, refused)
	assert.Positive(t, refused)
	assert.GreaterOrEqual(t, readings, len(readers), "some reader never had a turn")
}
