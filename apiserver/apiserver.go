// Package apiserver puts every door and page on one Gin router. Each route stands behind the guard of package auth.
package apiserver

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"

	"github.com/gin-gonic/gin"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/gate/credentials"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/doctor"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// Parts are the services that routes are built on.
type Parts struct {
	Store       *store.Store
	Policy      *snapshot.Cache
	Journal     *journal.Writer
	Chain       *journal.Chain
	Doctor      *doctor.Doctor
	Catalog     *catalog.Catalog
	Manage      *manage.Service
	Accounts    *account.Service
	Guard       *auth.Guard
	Gate        *gate.Service
	Notify      *notify.Service
	Credentials *credentials.Service

	// TemporalUI serves everything under /temporal. It may be nil.
	TemporalUI http.Handler

	// Tracer may be nil.
	Tracer trace.Tracer

	// TrustedProxies are the networks whose X-Forwarded-For is believed.
	TrustedProxies []string

	// Stopping is closed when the server stops taking requests. Streams end with it.
	Stopping <-chan struct{}
}

// Server is the router with its API.
type Server struct {
	*Parts
	Router *gin.Engine
	API    *auth.API
}

func init() { gin.SetMode(gin.ReleaseMode) }

// New returns a server with every route.
func New(parts *Parts) (*Server, error) {
	router := gin.New()
	router.HandleMethodNotAllowed = true
	if err := router.SetTrustedProxies(parts.TrustedProxies); err != nil {
		return nil, fmt.Errorf("trusted proxies: %w", err)
	}
	router.Use(gin.CustomRecoveryWithWriter(nil, recovered))
	if parts.Tracer != nil {
		router.Use(joinTrace)
	}
	router.NoMethod(func(c *gin.Context) {
		problem.Abort(c, problem.New(http.StatusMethodNotAllowed, "method_not_allowed", "This route does not take that method."))
	})

	s := &Server{Parts: parts, Router: router, API: rest.NewAPI(router, parts.Guard)}
	s.mountAPI()
	s.mountPortal()
	return s, nil
}

// joinTrace puts a request's spans under the trace that its client names.
func joinTrace(c *gin.Context) {
	c.Request = c.Request.WithContext(propagation.TraceContext{}.Extract(c.Request.Context(), propagation.HeaderCarrier(c.Request.Header)))
}

// recovered logs where a handler panicked, but not with what, which could be an argument.
func recovered(c *gin.Context, _ any) {
	slog.Error("a handler panicked", "route", c.FullPath(), "stack", string(debug.Stack()))
	problem.Abort(c, errors.New("a handler panicked"))
}
