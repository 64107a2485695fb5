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

	"github.com/rouse/rouse/internal/sqlstore"
)

const (
	// announceBatch topics fit in the 8,000 bytes of a notification.
	announceBatch = 100
	// announcePause lets the changes of a busy replica gather into one notification.
	announcePause  = 5 * time.Millisecond
	reconnectPause = time.Second
)

// changeFeed tells the other replicas what has changed. It is only a hint: a task's watcher
// that misses one looks again within a second, and every watcher does after a lost connection.
//
// A change is announced after its commit, not in it, since the transactions
// that notify commit one at a time in the whole server.
type changeFeed struct {
	config *pgx.ConnConfig
	// channel is the schema's name, and sender tells this store's notifications from the others'.
	channel, sender string
	// pending holds the topics that are yet to be announced, and more gets a value when one is added.
	pending sync.Map
	more    chan struct{}
	stop    context.CancelFunc
	loops   sync.WaitGroup
}

func newChangeFeed(config *pgx.ConnConfig, channel string) *changeFeed {
	return &changeFeed{config: config, channel: channel, sender: rand.Text(), more: make(chan struct{}, 1)}
}

// start tells a store of each change that another announces, until close.
func (f *changeFeed) start(heard *sqlstore.Store) {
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

func (f *changeFeed) announce(topic sqlstore.Topic) {
	f.pending.Store(topic, nil)
	select {
	case f.more <- struct{}{}:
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
		var topics []string
		f.pending.Range(func(topic, _ any) bool {
			f.pending.Delete(topic)
			topics = append(topics, string(topic.(sqlstore.Topic)))
			return len(topics) < announceBatch
		})
		if len(topics) == 0 {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-f.more:
				continue
			}
		}
		_, err := conn.Exec(ctx, "SELECT pg_notify($1::name, $2)", f.channel, f.sender+" "+strings.Join(topics, " "))
		if err = cmp.Or(err, checkStillWritable(conn.PgConn())); err != nil {
			for _, topic := range topics {
				f.announce(sqlstore.Topic(topic))
			}
			return err
		}
		time.Sleep(announcePause)
	}
}

func (f *changeFeed) listen(ctx context.Context, conn *pgx.Conn, heard *sqlstore.Store) error {
	if _, err := conn.Exec(ctx, "LISTEN "+pgx.Identifier{f.channel}.Sanitize()); err != nil {
		return err
	}
	sqlstore.AnyChanged(heard)
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if sender, topics, _ := strings.Cut(notification.Payload, " "); sender != f.sender {
			for topic := range strings.FieldsSeq(topics) {
				sqlstore.Changed(heard, sqlstore.Topic(topic))
			}
		}
	}
}
