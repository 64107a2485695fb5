package notify

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

// board is a screen that keeps what it was shown.
type board struct {
	fits func(Message) bool
	fail func() error

	mu    sync.Mutex
	shown []Message
}

func (*board) Check() error { return nil }

func (b *board) Fits(m Message) bool { return b.fits == nil || b.fits(m) }

func (b *board) Show(_ context.Context, m Message) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.Fits(m) {
		return task.Permanent(errors.New("too long"))
	}
	if b.fail != nil {
		if err := b.fail(); err != nil {
			return err
		}
	}
	b.shown = append(b.shown, m)
	return nil
}

// naming counts the messages that name a task.
func (b *board) naming(id task.ID) (count int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, m := range b.shown {
		if strings.Contains(m.Body, string(id)) {
			count++
		}
	}
	return count
}

func numbered(i, exitCode int) task.Notice {
	return noticeOf(ended(fmt.Sprintf("job%03d", i), exitCode, strings.Repeat("working\n", 30)+fmt.Sprint("answer ", i)))
}

func spendTheBurst(t *testing.T, p *Paced) {
	t.Helper()
	start := time.Now()
	for i := range atOnce {
		require.NoError(t, p.Send(t.Context(), numbered(900+i, 0)))
	}
	require.Zero(t, time.Since(start), "the first few go at once")
}

func TestABurstBecomesOneDigestWithFailuresFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &board{}
		p := NewPaced(b, patience)
		spendTheBurst(t, p)
		var senders sync.WaitGroup
		for i := range 50 {
			senders.Go(func() { assert.NoError(t, p.Send(t.Context(), numbered(i, i/48))) })
			synctest.Wait()
		}
		senders.Wait()
		require.Len(t, b.shown, atOnce+1)
		merged := b.shown[atOnce]
		require.Equal(t, "❌ 50 notices, 2 failed", merged.Title)
		require.Regexp(t, `^❌ failed \(exit 1\): train \[applicable\]\n  job048: .*answer 48\n❌.*\n  job049: .*\n✅.*\n  job000: `, merged.Body)

		time.Sleep(atOnce * interval)
		spendTheBurst(t, p)
	})
}

func TestEveryNoticeIsNamedOnceBeforeItCountsAsDelivered(t *testing.T) {
	for seed, address := range []string{"ntfy://127.0.0.1/x", slackHookURL, discordURL, telegramURL, "pushover://shoutrrr:a@b"} {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			b := &board{fits: URL(address).Fits, fail: func() error { return []error{nil, nil, errors.New("down")}[random.IntN(3)] }}
			p := NewPaced(b, patience)
			var senders sync.WaitGroup
			for i := range 120 {
				senders.Go(func() {
					time.Sleep(time.Duration(i) * 200 * time.Millisecond)
					notice := numbered(i, i%7/6)
					for err := p.Send(t.Context(), notice); err != nil && assert.False(t, task.IsPermanent(err)); err = p.Send(t.Context(), notice) {
						assert.Zero(t, b.naming(notice.Task.ID))
						time.Sleep(time.Second)
					}
					assert.Equal(t, 1, b.naming(notice.Task.ID))
				})
			}
			senders.Wait()
			require.Less(t, len(b.shown), 30, address)
		})
	}
}

func TestAWaitingNoticeCanBeWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &board{}
		p := NewPaced(b, patience)
		spendTheBurst(t, p)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, p.Send(ctx, numbered(1, 0)), context.DeadlineExceeded)
		require.NoError(t, p.Send(t.Context(), numbered(2, 0)))
		require.Zero(t, b.naming("job001"))
		require.False(t, b.shown[atOnce].Digest, "one notice is sent whole")
	})
}

func TestAPauseHoldsForEveryNotice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &board{fail: func() error { return task.RetryAfter(errors.New("slow down"), pause) }}
		p := NewPaced(b, patience)
		require.Error(t, p.Send(t.Context(), numbered(1, 0)))
		b.fail = nil
		time.Sleep(time.Minute)
		retry, ok := errors.AsType[*task.RetryError](p.Send(t.Context(), numbered(2, 0)))
		require.True(t, ok)
		require.Equal(t, pause-time.Minute, retry.After)
		time.Sleep(retry.After)
		require.NoError(t, p.Send(t.Context(), numbered(2, 0)))
	})
}

// mute is a screen that never answers.
type mute struct{ board }

func (*mute) Show(ctx context.Context, _ Message) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestASilentScreenIsGivenUpAtTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		require.ErrorIs(t, NewPaced(&mute{}, patience).Send(t.Context(), numbered(1, 0)), context.DeadlineExceeded)
		require.Equal(t, patience, time.Since(start))
	})
}
