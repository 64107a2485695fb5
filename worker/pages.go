package main

import (
	"errors"
	"log/slog"
	"sync"

	"go.temporal.io/sdk/client"

	socket "github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/page"
	"github.com/rouse/rouse/internal/host/web"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

// pages opens a port only once someone has asked for a page. Every later worker opens the same one.
type pages struct {
	home     home.Home
	temporal client.Options
	logger   *slog.Logger

	resuming sync.WaitGroup
	mu       sync.Mutex
	server   *web.Server
}

func newPages(dir home.Home, temporal client.Options, logger *slog.Logger) *pages {
	p := &pages{home: dir, temporal: temporal, logger: logger}
	p.resuming.Go(func() {
		if _, err := p.open(false); err != nil && !errors.Is(err, web.ErrNoAddress) {
			logger.Warn("the inbox page is not served; `starter ui` tries again", "error", err)
		}
	})
	return p
}

func (p *pages) Inbox(id task.ID) (string, error) {
	if id == "" {
		return p.url(page.Root)
	}
	return p.url(page.TaskPath(id))
}

func (p *pages) Workflow(id string) (string, error) { return p.url(p.workflowPath(id)) }

func (p *pages) workflowPath(id string) string { return web.WorkflowPath(p.temporal.Namespace, id) }

func (p *pages) url(path string) (string, error) {
	server, err := p.open(true)
	if err != nil {
		return "", err
	}
	return server.URL(path), nil
}

func (p *pages) open(newAddress bool) (_ *web.Server, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server == nil {
		site := page.New(page.Options{Worker: socket.Client{Home: p.home}.IfRunning(), WorkflowPath: p.workflowPath})
		p.server, err = web.Listen(web.Options{
			AddressFile: p.home.Path(home.PageAddress), NewAddress: newAddress, Temporal: p.temporal, Pages: site, Logger: p.logger,
		})
	}
	return p.server, err
}

func (p *pages) close() {
	p.resuming.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		_ = p.server.Close()
	}
}
