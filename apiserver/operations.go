package apiserver

import (
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

const readyTimeout = 2 * time.Second

var (
	errWorker      = fault.New(fault.NotFound, "not_found", "This is a worker, which answers only health checks, metrics and doctor. Ask a replica.")
	errNotReady    = fault.New(fault.Unavailable, "database_unavailable", "Holdpoint cannot reach its database.")
	errNotOperator = fault.New(fault.Forbidden, "admin_required", "Temporal UI shows every workspace, so it is for admins of the default one.")
)

// mountOperations adds what operators use: their API, the health checks and
// Temporal UI. Readiness leaves Temporal out, because the doors work without it.
func (s *Server) mountOperations() {
	rest.RegisterUnknowns(s.API, s.Gate)
	rest.RegisterChain(s.API, s.Journal, s.Chain)
	rest.RegisterBackup(s.API, s.Store)
	rest.RegisterDoctor(s.API, s.Doctor)

	public := s.Guard.Require(auth.Public)
	s.Router.GET("/healthz", public, func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	s.Router.GET("/readyz", public, func(c *gin.Context) {
		ctx, cancel := context.WithTimeout(c.Request.Context(), readyTimeout)
		defer cancel()
		if s.Store.Ping(ctx) != nil {
			problem.Abort(c, errNotReady)
			return
		}
		c.String(http.StatusOK, "ok\n")
	})
	if s.TemporalUI == nil {
		return
	}
	s.Router.Any("/temporal/*path", s.Guard.Page(auth.Admin(identity.Manage), problem.Abort), func(c *gin.Context) {
		if auth.PersonOf(c).Workspace != store.DefaultWorkspace {
			problem.Abort(c, c.Error(errNotOperator).Err)
			return
		}
		s.TemporalUI.ServeHTTP(c.Writer, c.Request)
	})
}

// OperationsOnly returns a worker's handler, which has the health checks, the metrics and what doctor asks for.
func (s *Server) OperationsOnly() http.Handler {
	router := gin.New()
	for _, path := range []string{"/healthz", "/readyz", "/metrics", "/v1/doctor"} {
		router.GET(path, gin.WrapH(s.Router))
	}
	router.NoRoute(func(c *gin.Context) { problem.Abort(c, errWorker) })
	return router
}
