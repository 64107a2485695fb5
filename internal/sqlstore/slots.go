package sqlstore

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/rouse/rouse/task"
)

// AskForSlot implements store.Jobs. A job's place is just behind its owner's last one, and no further ahead
// than that of the latest to start. An owner with a long line so has one job in each round, and a newcomer is in the next.
func (s *Store) AskForSlot(ctx context.Context, t task.Task) (bool, error) {
	err := s.write(ctx, s.db.Relaxed, do(`
		INSERT INTO slots (seq, owner, place, granted_at) SELECT seq, owner, (SELECT max(place) FROM (
			SELECT max(place) + 1 AS place FROM slots WHERE owner = $2
			UNION ALL SELECT coalesce(max(place), (SELECT min(place) - 1 FROM slots), 0) FROM slots WHERE granted_at != 0) AS places), 0
		FROM tasks WHERE id = $1 AND outcome = '' ON CONFLICT DO NOTHING`, t.ID, t.Owner))
	if err != nil {
		return false, err
	}
	return first(column[bool](ctx, s, "SELECT granted_at != 0 FROM tasks JOIN slots USING (seq) WHERE id = $1", t.ID))
}

// GrantSlots implements store.Jobs. It takes the lock only if there is something to give out.
func (s *Store) GrantSlots(ctx context.Context, inAll, perOwner int, remindBefore time.Time) ([]task.ID, error) {
	due := func() ([]task.ID, error) {
		return column[task.ID](ctx, s, `
			SELECT id FROM tasks JOIN (
				SELECT seq, row_number() OVER (ORDER BY place, seq) AS rank FROM (
					SELECT seq, owner, place, granted_at, row_number() OVER (PARTITION BY owner ORDER BY granted_at = 0, place, seq) AS rank FROM slots
				) AS by_owner WHERE granted_at = 0 AND (owner = '' OR rank <= $2)
			) AS line USING (seq) WHERE rank <= $1 - (SELECT count(*) FROM slots WHERE granted_at != 0)
			UNION ALL SELECT id FROM tasks WHERE state = 'queued' AND seq IN (SELECT seq FROM slots WHERE granted_at != 0 AND granted_at < $3)`,
			cmp.Or(inAll, math.MaxInt32), cmp.Or(perOwner, math.MaxInt32), remindBefore.UnixMilli())
	}
	if ids, err := due(); err != nil || len(ids) == 0 {
		return nil, err
	}
	unlock, err := s.Lock(ctx, "slots")
	if err != nil {
		return nil, err
	}
	defer unlock()
	ids, err := due()
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	var changes []change
	for _, id := range ids {
		changes = append(changes, do("UPDATE slots SET granted_at = $1 WHERE seq = (SELECT seq FROM tasks WHERE id = $2)", now(), id))
	}
	if err := s.write(ctx, s.db.Relaxed, changes...); err != nil {
		return nil, err
	}
	return ids, nil
}

func freeSlot(t task.Task) change {
	return do("DELETE FROM slots WHERE seq = (SELECT seq FROM tasks WHERE id = $1)", t.ID)
}
