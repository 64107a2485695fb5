package workspace

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// Bounds on the trees that stay watched with no task in them.
const (
	linger       = 15 * time.Minute
	maxIdleTrees = 16
	maxIdleFiles = 200_000
)

// treeKey tells apart callers whose global ignore rules may differ.
type treeKey struct {
	place
	settings string
}

type pooled struct {
	*tree
	stop context.CancelFunc
}

// pool shares trees between tasks.
type pool struct {
	stateDir  string
	watcher   *watcher
	followers sync.WaitGroup

	mu     sync.Mutex
	trees  map[treeKey]pooled
	expiry *time.Timer
}

func newPool(stateDir string) *pool {
	p := &pool{stateDir: stateDir, watcher: newWatcher(), trees: map[treeKey]pooled{}}
	p.expiry = time.AfterFunc(linger, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.evict()
	})
	return p
}

// get returns a tree that is kept until put, or until ctx ends.
func (p *pool) get(ctx context.Context, at place, env program.Env) *tree {
	key := treeKey{at, strings.Join(env.With("PATH", ""), "\x00")}
	p.mu.Lock()
	defer p.mu.Unlock()
	t, ok := p.trees[key]
	if !ok {
		ctx, stop := context.WithCancel(ctx)
		t = pooled{newTree(at, p.stateDir, p.watcher), stop}
		p.trees[key] = t
		p.followers.Go(func() {
			defer t.feed.close()
			t.follow(ctx)
		})
	}
	t.users++
	return t.tree
}

func (p *pool) put(t *tree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.users--; t.users == 0 {
		t.idleSince = time.Now()
		p.evict()
	}
}

func (p *pool) evict() {
	var idle []treeKey
	for key, t := range p.trees {
		if t.users == 0 {
			idle = append(idle, key)
		}
	}
	slices.SortFunc(idle, func(a, b treeKey) int { return p.trees[b].idleSince.Compare(p.trees[a].idleSince) })
	var files int64
	for i, key := range idle {
		t := p.trees[key]
		files += t.size.Load()
		if left := linger - time.Since(t.idleSince); left > 0 && i < maxIdleTrees && (i == 0 || files <= maxIdleFiles) {
			p.expiry.Reset(left)
			continue
		}
		t.stop()
		delete(p.trees, key)
	}
}

// close is called once the context given to get has ended.
func (p *pool) close() error {
	p.expiry.Stop()
	p.followers.Wait()
	return p.watcher.close()
}
