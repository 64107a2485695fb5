package storetest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// entry is the model's task.
type entry struct {
	task.Task
	read       int
	firstClass envelope.Class
}

func (e *entry) passes(f task.Filter) bool {
	return (!f.Inbox || len(e.Notices) > e.read || e.AwaitsDecision()) && (!f.Waiting || e.AwaitsDecision()) && (!f.Open || e.State != task.Done) &&
		(f.State == "" || f.State == e.State) && (f.Session == "" || f.Session == e.Session) && (f.Owner == "" || f.Owner == e.Owner) &&
		(f.Outcome == "" || f.Outcome == e.Outcome.Kind) && (f.Verdict == "" || f.Verdict == e.Verdict.Class) && (!f.Failed || e.Failed()) &&
		(!f.Unread || (len(e.Notices) > e.read && !e.AwaitsDecision())) && (!f.NoSession || e.Session == "") &&
		(f.Since == 0 || time.Since(e.CreatedAt) < f.Since.Std()) && (f.Before == "" || e.ID < f.Before) && (!f.Owned || e.Owner != "")
}

func (e *entry) change(random *rand.Rand) {
	e.State = pick(random, task.Delivering, task.Done)
	e.Outcome = &task.Outcome{Kind: pick(random, task.Succeeded, task.Failed, task.Cancelled)}
	e.Verdict = &envelope.Verdict{Class: pick(random, envelope.Applicable, envelope.Advisory, envelope.Discard)}
	e.firstClass = cmp.Or(e.firstClass, e.Verdict.Class)
	e.Apply = pick(random, nil, &task.Apply{State: task.ApplyPending, HeldFor: []string{"x"}}, &task.Apply{State: task.ApplyUnknown},
		&task.Apply{State: task.ApplyApplied, Decisions: 1}, &task.Apply{State: task.ApplyDismissed, Decisions: 1})
	e.Notices = append(e.Notices, make([]task.Issued, random.IntN(2))...)
}

func listsAgreeWithAModel(t *testing.T, s, other store.Store) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(7, 7))
	var model []*entry
	for step := range 300 {
		if step%6 == 0 || len(model) == 0 {
			fresh := &entry{}
			fresh.ID, fresh.Session, fresh.Contract.Kind = task.ID(fmt.Sprintf("t%03d", step)), pick[task.SessionID](random, "", "a", "b"), pick(random, "", "k")
			fresh.Owner, fresh.CreatedAt = pick[task.Owner](random, "", "ann", "bob"), time.Now().Add(-pick(random, 0, 48*time.Hour))
			fresh.change(random)
			put(t, s, &fresh.Task)
			model = slices.Insert(model, 0, fresh)
		}
		switch e, action := pick(random, model...), random.IntN(20); {
		case action < 11:
			e.change(random)
			put(t, s, &e.Task)
		case action < 15:
			require.NoError(t, s.MarkRead(ctx, e.Task))
			e.read = len(e.Notices)
		case action < 17:
			require.NoError(t, s.MarkUnread(ctx, e.ID))
			e.read = 0
		case action < 19:
			require.NoError(t, s.Delete(ctx, e.ID))
			model = slices.DeleteFunc(model, func(other *entry) bool { return other == e && e.State == task.Done })
		default:
			require.NoError(t, s.MarkAllRead(ctx, e.Owner))
			for _, each := range model {
				if e.Owner == "" || e.Owner == each.Owner {
					each.read = len(each.Notices)
				}
			}
		}
		if len(model) > 0 {
			agree(t, other, model, randomFilter(random, model))
			agree(t, other, model, task.Filter{Inbox: true, Limit: 1})
			agreeOnStats(t, other, model)
		}
	}
}

func randomFilter(random *rand.Rand, model []*entry) task.Filter {
	rarely := func() bool { return random.IntN(5) == 0 }
	return task.Filter{
		Inbox: pick(random, true, false), Waiting: rarely(), Open: rarely(), Failed: rarely(), Unseen: rarely(), Unread: rarely(), NoSession: rarely(), Owned: rarely(), Limit: pick(random, 0, 3),
		State: pick(random, "", "", "", task.Done, task.Delivering), Session: pick[task.SessionID](random, "", "", "a"), Owner: pick[task.Owner](random, "", "", "ann"),
		Outcome: pick(random, "", "", "", task.Failed), Verdict: pick(random, "", "", "", envelope.Advisory),
		Since: pick(random, 0, 0, task.Duration(24*time.Hour)), Before: pick(random, "", "", pick(random, model...).ID),
	}
}

func agree(t *testing.T, s store.Store, model []*entry, filter task.Filter) {
	t.Helper()
	var want, got []string
	count := 0
	followsAnothers := slices.ContainsFunc(model, func(e *entry) bool { return e.ID == filter.Before && filter.Owner != "" && e.Owner != filter.Owner })
	for _, e := range model {
		if !e.passes(filter) || followsAnothers {
			continue
		}
		if count++; filter.Limit == 0 || count <= filter.Limit {
			want = append(want, fmt.Sprint(e.ID, e.Revision, len(e.Notices) > e.read))
		}
	}
	for _, one := range must(s.List(t.Context(), filter))(t) {
		got = append(got, fmt.Sprint(one.ID, one.Revision, one.Unread))
	}
	require.Equal(t, want, got, "%+v", filter)
	require.Equal(t, count, must(s.Count(t.Context(), filter))(t), "%+v", filter)
}

func agreeOnStats(t *testing.T, s store.Store, model []*entry) {
	t.Helper()
	tallied := must(s.Stats(t.Context(), time.Time{}))(t)
	require.Equal(t, must(s.Stats(t.Context(), time.Unix(1, 0)))(t), tallied)
	require.Equal(t, len(model), tallied.Completions)
	advisory := slices.DeleteFunc(slices.Clone(model), func(e *entry) bool { return e.firstClass != envelope.Advisory })
	require.Equal(t, len(advisory), tallied.Advisory, "the first verdict counts")
}
