//go:build outside

package ci

import (
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	gh "github.com/rouse/rouse/tests/githubmock"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// user has a clone, and a gh that is logged in to the mock.
type user struct {
	*rig.Home
	github *gh.Server
}

func newUser(tb testing.TB, h *rig.Home, version string) user {
	tb.Helper()
	h = h.For(tb)
	bin := h.Work + "-bin"
	// The last two would put colours in gh's JSON.
	h = h.With("PATH="+bin+":"+h.Env.Get("PATH"), "ROUSE_CI_INTERVAL=10ms", "CLICOLOR_FORCE=1", "GH_FORCE_TTY=80")
	return user{h, gh.New(h, version, bin)}
}

// push makes a commit, pushes it and returns it.
func (u user) push() string {
	u.T.Helper()
	return strings.TrimSpace(u.Shell("git commit -q --allow-empty -m more && git push -q origin HEAD && git rev-parse HEAD"))
}

func (u user) ci(args ...string) task.ID {
	u.T.Helper()
	return rig.JSON[api.Dispatched](u.Home, append([]string{"ci"}, args...)...).ID
}

// looks plays one scene at each look, and then stays at the last.
func looks(scenes ...gh.Scene) func(string, int) gh.Scene {
	return func(_ string, look int) gh.Scene { return scenes[min(look, len(scenes))-1] }
}

func runs(all ...gh.Run) gh.Scene { return gh.Scene{Runs: all} }

// run is a run of the workflow CI for a push, whose jobs are given as NAME=STATE.
func run(id int, state string, jobs ...string) gh.Run {
	r := gh.Run{ID: id, Name: "CI", Event: "push", State: state}
	for i, job := range jobs {
		name, state, _ := strings.Cut(job, "=")
		r.Jobs = append(r.Jobs, gh.Job{ID: 10*id + i, Name: name, State: state})
	}
	return r
}

type cases map[string]func(user)

// run gives each case a clone of its own with each of these versions of gh. They share one worker.
func (c cases) run(t *testing.T, versions ...string) {
	t.Helper()
	t.Parallel()
	h := rig.New(t)
	for name, test := range c {
		for _, version := range versions {
			t.Run(name+"/"+version, func(t *testing.T) {
				t.Parallel()
				test(newUser(t, h, version))
			})
		}
	}
}
