package main

import (
	"log/slog"
	"sync"

	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse/internal/api"
	socket "github.com/rouse/rouse/internal/client"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/page"
	"github.com/rouse/rouse/internal/web"
	"github.com/rouse/rouse/task"
)

// pages opens a port only once someone asks for a page.
type pages struct {
	worker   api.Doer
	temporal client.Options
	logger   *slog.Logger

	mu     sync.Mutex
	server *web.Server
}

func newPages(dir home.Home, temporal client.Options, logger *slog.Logger) *pages {
	return &pages{worker: socket.Client{Home: dir}.IfRunning(), temporal: temporal, logger: logger}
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
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server == nil {
		server, err := web.Listen(web.Options{Temporal: p.temporal, Pages: page.New(p.worker, p.workflowPath), Logger: p.logger})
		if err != nil {
			return "", err
		}
		p.server = server
	}
	return p.server.URL(path), nil
}

func (p *pages) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		_ = p.server.Close()
	}
}
