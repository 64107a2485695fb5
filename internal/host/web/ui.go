package web

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server/api"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"google.golang.org/grpc"
)

// connect returns the SDK's own connection, so that every kind of credential
// works as it does for the worker. The SDK shows it only to interceptors.
func connect(opts client.Options, logger *slog.Logger) (conn *grpc.ClientConn, disconnect func(), err error) {
	var seen atomic.Pointer[grpc.ClientConn]
	note := func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, next grpc.UnaryInvoker, call ...grpc.CallOption) error {
		seen.Store(cc)
		return next(ctx, method, req, reply, cc, call...)
	}
	dial := &opts.ConnectionOptions.DialOptions
	*dial = append(slices.Clone(*dial), grpc.WithChainUnaryInterceptor(note))
	opts.Logger = sdklog.NewStructuredLogger(logger)

	c, err := client.Dial(opts) // makes a first call
	if err != nil {
		return nil, nil, err
	}
	if seen.Load() == nil {
		c.Close()
		return nil, nil, errors.New("the client made no call while connecting")
	}
	return seen.Load(), c.Close, nil
}

// temporalUI mounts the UI server's routes without its listener, login, CORS and CSRF cookie; the guard replaces those.
func temporalUI(conn *grpc.ClientConn, namespace string) (http.Handler, error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		DefaultNamespace:     namespace,
		DisableNewsFetch:     true,
		BatchActionsDisabled: true, // the embedded server would accept them and do nothing
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	if assets, err = fs.Sub(assets, "local"); err != nil {
		return nil, err
	}

	index, err := fs.ReadFile(assets, "index.html")
	if err != nil {
		return nil, err
	}
	assets = withIndex{assets, bytes.Replace(index, []byte("</body>"), []byte(backLink+"</body>"), 1)}

	e := echo.New()
	e.Use(uiHeaders)
	v1 := e.Group("/api/v1")
	v1.GET("/settings", api.GetSettings(settings))
	v1.GET(api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	v1.Any("/*", api.TemporalAPIHandler(settings, nil, conn))
	route.SetRenderRoute(e, "")
	return e, route.SetUIRoutes(e, "", assets)
}

// backLink leads to the inbox page. Its data attribute keeps the UI's router from taking the click.
const backLink = `<a id="rouse" href="/rouse/" data-sveltekit-reload style="position:fixed;right:16px;bottom:16px;z-index:9999;` +
	`padding:6px 14px;border-radius:8px;background:#22221f;color:#fff;font:14px system-ui,sans-serif">← Rouse</a>`

// withIndex is the UI's files, with another first page.
type withIndex struct {
	fs.FS
	index []byte
}

// ReadFile is how the UI server reads its first page.
func (w withIndex) ReadFile(name string) ([]byte, error) {
	if name == "index.html" {
		return w.index, nil
	}
	return fs.ReadFile(w.FS, name)
}

// uiHeaders eases the guard's headers where the UI needs it.
func uiHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		switch path := c.Request().URL.Path; {
		case path == "/render":
			// The UI frames this page to show Markdown. It sets a stricter policy of its own.
			header.Set("X-Frame-Options", "SAMEORIGIN")
		case strings.HasPrefix(path, "/_app/immutable/"):
			header.Set("Cache-Control", "private, max-age=86400, immutable")
		case !strings.HasPrefix(path, "/api/"):
			// The page's own policy narrows this to the one script that it names by hash.
			header.Set("Content-Security-Policy", basePolicy+"; script-src 'self' 'unsafe-inline'")
		}
		return next(c)
	}
}
