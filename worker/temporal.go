package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/rouse/rouse/internal/host/daemon"
	"github.com/rouse/rouse/internal/host/embedded"
	"github.com/rouse/rouse/internal/machine/home"
)

const dialTimeout = 10 * time.Second

// temporal is a connection, and the server behind it if that is ours.
type temporal struct {
	client  client.Client
	options client.Options
	address string
	server  *embedded.Server
}

func connect(ctx context.Context, dir home.Home, logger *slog.Logger, metrics client.MetricsHandler) (*temporal, error) {
	// The default profile in temporal.toml was made for other work, and a cluster gets every command and tail.
	profileAsked := os.Getenv("TEMPORAL_PROFILE") != "" || os.Getenv("TEMPORAL_CONFIG_FILE") != ""
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{DisableFile: !profileAsked})
	if err != nil {
		return nil, fmt.Errorf("read Temporal's settings: %w", err)
	}
	t := &temporal{address: cmp.Or(profile.Address, daemon.Embedded)}
	if profile.Address != "" {
		if t.options, err = profile.ToClientOptions(envconfig.ToClientOptionsRequest{}); err != nil {
			err = fmt.Errorf("read Temporal's settings: %w. Give each file by its whole path", err)
		}
	} else if t.server, err = embedded.Start(ctx, embedded.Options{Dir: dir.Path(home.Temporal), Logger: logger}); err == nil {
		t.options = t.server.ClientOptions()
	}
	if err != nil {
		return nil, err
	}
	t.options.Namespace = cmp.Or(t.options.Namespace, client.DefaultNamespace)
	t.options.Logger, t.options.MetricsHandler = log.NewStructuredLogger(logger), metrics
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if t.client, err = client.DialContext(ctx, t.options); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot reach Temporal at %s: %w. Check TEMPORAL_ADDRESS and the credentials, or unset the address to use the embedded server", t.address, err), t.close())
	}
	return t, nil
}

func (t *temporal) close() error {
	if t.client != nil {
		t.client.Close()
	}
	if t.server != nil {
		return t.server.Stop()
	}
	return nil
}
