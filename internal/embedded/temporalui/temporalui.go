// Package temporalui serves Temporal UI as a handler. It opens no port and
// checks no credential: whoever mounts it puts a sign-in in front.
package temporalui

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server/api"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

// Path is where the handler must be mounted. Requests keep it in their URL.
const Path = "/temporal"

// Options say which Temporal to show.
type Options struct {
	Address   string
	Namespace string
	// TLS is nil for a connection in the clear.
	TLS *tls.Config
	// APIKey, if set, goes with every request. It needs TLS.
	APIKey string
}

// UI is the handler for everything under Path.
type UI struct {
	handler http.Handler
	conn    *grpc.ClientConn
}

// New builds the handler without waiting for Temporal to answer.
func New(options Options) (*UI, error) {
	conn, err := dial(options)
	if err != nil {
		return nil, fmt.Errorf("cannot set up Temporal UI: %w", err)
	}
	routes, err := newRoutes(conn, options.Namespace)
	if err != nil {
		return nil, fmt.Errorf("cannot set up Temporal UI: %w", errors.Join(err, conn.Close()))
	}
	return &UI{conn: conn, handler: http.NewCrossOriginProtection().Handler(http.StripPrefix(Path, routes))}, nil
}

// ServeHTTP keeps the person's Holdpoint credentials from being forwarded to Temporal.
func (u *UI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = r.Clone(r.Context())
	r.Header.Del("Authorization")
	r.Header.Del("Cookie")
	u.handler.ServeHTTP(w, r)
}

// Close ends the connection to Temporal.
func (u *UI) Close() error { return u.conn.Close() }

// newRoutes assembles the UI server's own handlers, which it otherwise offers
// only on a port of its own.
func newRoutes(conn *grpc.ClientConn, namespace string) (http.Handler, error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		EnableUI:              true,
		PublicPath:            Path,
		DefaultNamespace:      namespace,
		DisableNewsFetch:      true,
		StartWorkflowDisabled: true,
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
	pages, err := newPages(assets)
	if err != nil {
		return nil, err
	}

	e := echo.New()
	v1 := e.Group("/api/v1")
	v1.GET("/settings", api.GetSettings(settings))
	v1.GET("/releases", api.GetLatestReleases(settings, api.NewReleaseChecker()))
	v1.GET("/ui-extensions", api.GetUIExtensions(settings, api.TemporalAccessCheck(conn, nil)))
	v1.GET(api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	v1.Any("/*", api.TemporalAPIHandler(settings, nil, conn))
	route.SetRenderRoute(e, "/")
	e.GET("/*", echo.WrapHandler(pages))
	return e, nil
}
