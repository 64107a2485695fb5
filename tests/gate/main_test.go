package gate

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// user is one subtest's view of a shared home, with a session and a directory of its own.
type user struct {
	*rig.Home
	session string
}

func newUser(t *testing.T, h *rig.Home) user {
	t.Helper()
	session := strings.ReplaceAll(t.Name(), "/", " ")
	return user{h.For(t).With("ROUSE_SESSION=" + session), session}
}

type cases map[string]func(user)

// run runs the cases one after another, since a verdict has only 2 s and a
// loaded machine should not have to share them.
func (c cases) run(t *testing.T, h *rig.Home) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(c)) {
		t.Run(name, func(t *testing.T) { c[name](newUser(t, h)) })
	}
}

func (u user) set(pairs ...string) {
	u.T.Helper()
	u.Must(append([]string{"session", "set", u.session}, pairs...)...)
}

// running is a task whose job has run its line, and waits to be finished.
type running struct {
	user
	id    task.ID
	latch rig.Latch
}

func (u user) start(line string, flags ...string) running {
	u.T.Helper()
	latch := u.Latch()
	id := u.Run(append(flags, "--shell", "--", line+"; code=$?; "+latch.Wait()+"; exit $code")...)
	latch.Reached()
	return running{u, id, latch}
}

func (r running) finish() task.Task {
	r.T.Helper()
	r.latch.Open()
	return r.Done(r.id)
}

// held returns a task that waits for a decision, because doc has changed from a to b.
func (u user) held(apply string) task.Task {
	u.T.Helper()
	u.set("doc=a", "goal=ship")
	job := u.start(`echo summary >"$ROUSE_RESULT"`, "--depends", "doc", "--requires", "goal", "--target", u.session, "--apply", apply)
	u.set("doc=b")
	t := job.finish()
	require.True(u.T, t.AwaitsDecision(), "%+v", t.Apply)
	return t
}

func (u user) accept(id task.ID) api.Steered {
	u.T.Helper()
	return rig.JSON[api.Steered](u.Home, "accept", string(id))
}

// verdict checks the class, and that each reason holds its part.
func verdict(tb testing.TB, got task.Task, class envelope.Class, parts ...string) {
	tb.Helper()
	require.Equal(tb, class, got.Verdict.Class, "%q", got.Verdict.Reasons)
	require.Len(tb, got.Verdict.Reasons, len(parts))
	for i, part := range parts {
		assert.Contains(tb, got.Verdict.Reasons[i], part)
	}
}

const appendResult = `cat "$ROUSE_RESULT" >>applied`
