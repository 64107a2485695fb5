package session

import (
	"crypto/rand"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

func TestFollow(t *testing.T) {
	now := time.Now()
	inTurn := State{Busy: true, Dir: "/project"}
	for name, c := range map[string]struct {
		event agents.Event
		want  State
	}{
		"a human's prompt":    {agents.Event{Kind: agents.Prompt, Dir: "/project/sub"}, State{Busy: true, Prompted: now, Hooked: true}},
		"an automatic prompt": {agents.Event{Kind: agents.Prompt, Automatic: true}, State{Busy: true}},
		"a turn's end":        {agents.Event{Kind: agents.TurnEnd}, State{}},
		"a compaction":        {agents.Event{Kind: agents.Start, Source: "compact", Dir: "/project/sub"}, State{Busy: true}},
		"a resume":            {agents.Event{Kind: agents.Start, Source: "resume"}, State{OpenedAt: now}},
		"a clear":             {agents.Event{Kind: agents.Start, Source: "clear"}, State{Cleared: now}},
		"a move to another":   {agents.Event{Kind: agents.End, Reason: "resume"}, State{Closed: true}},
		"an exit":             {agents.Event{Kind: agents.End, Reason: "other"}, State{Closed: true}},
	} {
		state := inTurn
		state.Follow(c.event, now)
		c.want.Dir = inTurn.Dir
		assert.Equal(t, c.want, state, name)
	}
}

func TestAnOfferIsAcknowledgedOnlyByItsOwnText(t *testing.T) {
	earlier, state := Expect(rand.Text(), nil), State{Offer: Expect(rand.Text(), nil)}
	state.Saw(earlier.Mark("text"))
	assert.Equal(t, task.WakePending, state.Offer.State)
	state.Saw(state.Offer.Mark("text"))
	assert.Equal(t, task.WakeAcknowledged, state.Offer.State)
}

func TestUpdatesAtOnceAreAllKept(t *testing.T) {
	const writers, id = 20, "../any name/at all"
	store := Store{Home: home.Home(t.TempDir())}
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			_, err := store.Update(id, func(s *State) { s.Wakes = append(s.Wakes, Expect(rand.Text(), nil)) })
			assert.NoError(t, err)
		})
	}
	group.Wait()
	state, err := store.Get(id)
	require.NoError(t, err)
	assert.Len(t, state.Wakes, writers)
}

func TestADamagedFileCountsAsChangedAndANewerOneIsKept(t *testing.T) {
	store := Store{Home: home.Home(t.TempDir())}
	update := func() (State, error) { return store.Update("s", func(*State) {}) }
	_, err := update()
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(store.path("s", ".json"), nil, home.FileMode))
	_, err = store.Get("s")
	require.Error(t, err)
	state, err := update()
	require.NoError(t, err)
	assert.NotZero(t, state.Cleared)

	require.NoError(t, os.WriteFile(store.path("s", ".json"), []byte(`{"busy": "of another type", "format": 99}`), home.FileMode))
	_, err = update()
	require.ErrorContains(t, err, "upgrade Rouse")
}

func TestPruneKeepsSessionsInUse(t *testing.T) {
	store := Store{Home: home.Home(t.TempDir())}
	for _, id := range []task.SessionID{"used", "idle"} {
		_, err := store.Update(id, func(s *State) { s.Dispatched = true })
		require.NoError(t, err)
	}
	require.NoError(t, store.Prune(time.Now().Add(time.Hour), func() ([]task.SessionID, error) { return []task.SessionID{"used"}, nil }))
	for id, kept := range map[task.SessionID]bool{"used": true, "idle": false} {
		state, err := store.Get(id)
		require.NoError(t, err)
		assert.Equal(t, kept, state.Dispatched, id)
	}
}

func TestASendThatFailedInTheFirstReleaseIsNoDeadTurn(t *testing.T) {
	store := Store{Home: home.Home(t.TempDir())}
	require.NoError(t, os.Mkdir(store.Home.Path(home.Sessions), home.DirMode))
	require.NoError(t, os.WriteFile(store.path("s", ".json"), []byte(`{"format":1,"wakes":[
		{"marker":"unsent","rounds":{"a":1},"state":"failed"},
		{"marker":"died","rounds":{"b":1},"state":"failed","failure":"rate_limit"}]}`), home.FileMode))
	state, err := store.Get("s")
	require.NoError(t, err)
	require.Len(t, state.Ended(), 1)
	assert.Equal(t, "died", state.Ended()[0].Marker)
}
