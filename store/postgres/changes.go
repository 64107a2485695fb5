package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/task"
)

const (
	// announceBatch IDs fit in the 8,000 bytes of a notification.
	announceBatch = 100
	// announcePause lets the changes of a busy replica gather into one notification.
	announcePause  = 5 * time.Millisecond
	reconnectPause = time.Second
)

// changeFeed tells the other replicas which tasks have changed. It is only a
// hint: a watcher that misses one looks again within a second.
//
// A change is announced after its commit, not in it, since the transactions
// that notify commit one at a time in the whole server.
type changeFeed struct {
	config *pgx.ConnConfig
	// channel is the schema's name, and sender tells this store's notifications from the others'.
	channel, sender string
	changed         chan task.ID
	stop            context.CancelFunc
	loops           sync.WaitGroup
}

func newChangeFeed(config *pgx.ConnConfig, channel string) *changeFeed {
	return &changeFeed{config: config, channel: channel, sender: rand.Text(), changed: make(chan task.ID, 10*announceBatch)}
}

// start calls heard for each change that another store announces, until close.
func (f *changeFeed) start(heard func(task.ID)) {
	ctx, stop := context.WithCancel(context.Background())
	f.stop = stop
	f.loops.Go(func() {
		for ctx.Err() == nil {
			// Only the sender can notice a failover, so the listener connects again with it.
			both, connected := errgroup.WithContext(ctx)
			both.Go(func() error { return f.withConnection(connected, f.send) })
			both.Go(func() error {
				return f.withConnection(connected, func(ctx context.Context, conn *pgx.Conn) error { return f.listen(ctx, conn, heard) })
			})
			_ = both.Wait()
			select {
			case <-ctx.Done():
			case <-time.After(reconnectPause):
			}
		}
	})
}

func (f *changeFeed) close() {
	f.stop()
	f.loops.Wait()
}

func (f *changeFeed) announce(id task.ID) {
	select {
	case f.changed <- id:
	default:
	}
}

func (f *changeFeed) withConnection(ctx context.Context, use func(context.Context, *pgx.Conn) error) error {
	conn, err := pgx.ConnectConfig(ctx, f.config)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	return use(ctx, conn)
}

func (f *changeFeed) send(ctx context.Context, conn *pgx.Conn) error {
	for {
		words := []string{f.sender}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case id := <-f.changed:
			words = append(words, string(id))
		}
		for len(words) <= announceBatch && len(f.changed) > 0 {
			words = append(words, string(<-f.changed))
		}
		_, err := conn.Exec(ctx, "SELECT pg_notify($1::name, $2)", f.channel, strings.Join(words, " "))
		if err = cmp.Or(err, checkStillWritable(conn.PgConn())); err != nil {
			return err
		}
		time.Sleep(announcePause)
	}
}

func (f *changeFeed) listen(ctx context.Context, conn *pgx.Conn, heard func(task.ID)) error {
	if _, err := conn.Exec(ctx, "LISTEN "+pgx.Identifier{f.channel}.Sanitize()); err != nil {
		return err
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if sender, ids, _ := strings.Cut(notification.Payload, " "); sender != f.sender {
			for id := range strings.FieldsSeq(ids) {
				heard(task.ID(id))
			}
		}
	}
}
