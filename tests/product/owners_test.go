package product

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
)

func TestOwnersShareNoKeyTargetOrID(t *testing.T) {
	t.Parallel()
	p := runProduct(t, rouse.Host{Store: newStore(t)})
	p.open("shared", "same")
	var ids []task.ID
	for _, owner := range []task.Owner{"ann", "bob"} {
		spec := ask(owner)
		spec.Session, spec.Contract.Key, spec.Meta = "shared", "summary", []byte(`{"panel":2}`)
		ids = append(ids, p.Send(spec))
	}
	close(p.release)
	for _, id := range ids {
		done := p.Done(id)
		require.Equal(t, task.Applied, done.Standing(), done.Verdict.Reasons)
		require.JSONEq(t, `{"panel":2}`, string(done.Meta))
	}

	after := task.Spec{Owner: "bob", Call: &task.Call{Function: "held"}, After: ids[:1]}
	require.Contains(t, p.Done(p.Send(after)).Outcome.Detail, "is not known")
	after.After = ids[1:]
	require.Equal(t, task.Succeeded, p.Done(p.Send(after)).Outcome.Kind)

	after.ID = ids[0]
	stolen, err := p.Dispatch(p.ctx, after)
	require.ErrorIs(t, err, rouse.ErrIDTaken)
	require.Zero(t, stolen)
}

func TestOnlyTheLastPageIsShort(t *testing.T) {
	t.Parallel()
	p := runProduct(t, rouse.Host{Store: newStore(t)})
	older := p.hold(ask("ann"))
	require.NoError(t, p.SetKeys(p.ctx, "ann", map[string]string{"trip": "Oslo"}))
	doomed := ask("ann")
	doomed.Contract.Requires = []string{"trip"}
	p.hold(doomed)
	require.NoError(t, p.SetKeys(p.ctx, "ann", map[string]string{"trip": "Bergen"}))
	page := must(p.List(p.ctx, task.Filter{Owner: "ann", Waiting: true, Limit: 1}))(t)
	require.Len(t, page, 1)
	require.Equal(t, older.ID, page[0].ID)
}

func TestAPageByChangeIsFilledUpWithNoRepeat(t *testing.T) {
	t.Parallel()
	p := runProduct(t, rouse.Host{Store: newStore(t)})
	require.NoError(t, p.SetKeys(p.ctx, "ann", map[string]string{"trip": "Oslo"}))
	doomed := ask("ann")
	doomed.Contract.Requires = []string{"trip"}
	oldest, _, newest := p.hold(ask("ann")), p.hold(doomed), p.hold(ask("ann"))
	require.NoError(t, p.SetKeys(p.ctx, "ann", map[string]string{"trip": "Bergen"}))
	page := must(p.List(p.ctx, task.Filter{Owner: "ann", Waiting: true, ByChange: true, Limit: 2}))(t)
	require.Len(t, page, 2)
	require.Equal(t, []task.ID{newest.ID, oldest.ID}, []task.ID{page[0].ID, page[1].ID})
}

func TestTheHostHearsOfEveryChangeToABadge(t *testing.T) {
	t.Parallel()
	var p *product
	var mu sync.Mutex
	var heard []task.ChangeKind
	var badge int
	count := func() int { return must(p.Count(p.ctx, task.Filter{Owner: "ann", Inbox: true}))(t) }
	p = runProduct(t, rouse.Host{Store: newStore(t), OnChange: func(_ context.Context, change task.Change) {
		mu.Lock()
		defer mu.Unlock()
		if change.Owner == "ann" {
			heard, badge = append(heard, change.Kind), count()
		}
	}})
	expect := func(wantBadge int, kinds ...task.ChangeKind) {
		t.Helper()
		mu.Lock()
		defer mu.Unlock()
		require.Equal(t, kinds, slices.Compact(heard))
		require.Equal(t, []int{wantBadge, wantBadge}, []int{badge, count()})
		heard = nil
	}
	seen := func(spec task.Spec) task.ID {
		t.Helper()
		held := p.hold(spec)
		require.NoError(t, p.MarkRead(p.ctx, held))
		expect(1, task.ChangeReady, task.ChangeRead)
		return held.ID
	}

	p.Done(must(p.Dismiss(p.ctx, seen(ask("ann"))))(t).ID)
	expect(0, task.ChangeDismissed)
	p.Done(must(p.Cancel(p.ctx, seen(ask("ann"))))(t).ID)
	expect(0, task.ChangeDismissed)
	p.Done(must(p.Accept(p.ctx, seen(ask("ann"))))(t).ID)
	expect(1, task.ChangeAccepted)
	require.NoError(t, p.MarkAllRead(p.ctx, "ann"))
	expect(0, task.ChangeRead)

	keyed := ask("ann")
	keyed.Contract.Key = "summary"
	seen(keyed)
	p.finish(p.Send(keyed))
	expect(1, task.ChangeOvertaken, task.ChangeReady, task.ChangeNews)
}

func TestAPanicInOnChangeLosesNoNotice(t *testing.T) {
	t.Parallel()
	p := runProduct(t, rouse.Host{Store: newStore(t), OnChange: func(context.Context, task.Change) { panic("the host's bug") }})
	notice := p.Told(p.hold(ask("ann")).ID)
	require.NotContains(t, notice.Text+notice.Task.Account(), "starter")
}

// silentStore stores the first record that has a notice, and then fails, as a worker does that dies there.
type silentStore struct {
	rouse.Store
	failed atomic.Bool
}

func (s *silentStore) Put(ctx context.Context, t task.Task, base int) (bool, error) {
	stored, err := s.Store.Put(ctx, t, base)
	if len(t.Notices) > 0 && !s.failed.Swap(true) {
		return false, errors.New("the reply was lost")
	}
	return stored, err
}

func TestAChangeIsHeardOfEvenIfItsRecordWasNotConfirmed(t *testing.T) {
	t.Parallel()
	heard := make(chan task.ChangeKind, 10)
	p := runProduct(t, rouse.Host{Store: &silentStore{Store: newStore(t)}, OnChange: func(_ context.Context, change task.Change) { heard <- change.Kind }})
	p.hold(ask("ann"))
	require.NotEmpty(t, heard)
	require.Equal(t, task.ChangeReady, <-heard)
}
