package main

import (
	"log/slog"
	"sync"

	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/web"
)

// pages opens a port only once someone asks for a page.
type pages struct {
	temporal client.Options
	logger   *slog.Logger

	mu     sync.Mutex
	server *web.Server
}

func newPages(_ home.Home, temporal client.Options, logger *slog.Logger) *pages {
	return &pages{temporal: temporal, logger: logger}
}

func (p *pages) Workflow(id string) (string, error) {
	if id == "" {
		return p.url(web.WorkflowsPath(p.temporal.Namespace))
	}
	return p.url(web.WorkflowPath(p.temporal.Namespace, id))
}

func (p *pages) url(path string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server == nil {
		server, err := web.Listen(web.Options{Temporal: p.temporal, Logger: p.logger})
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
