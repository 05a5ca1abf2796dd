package apiserver

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/a2a"
	"github.com/holdpoint/holdpoint/apiserver/agui"
	"github.com/holdpoint/holdpoint/apiserver/mcp"
	"github.com/holdpoint/holdpoint/apiserver/oauth"
	"github.com/holdpoint/holdpoint/apiserver/portal/activity"
	"github.com/holdpoint/holdpoint/apiserver/portal/admin"
	"github.com/holdpoint/holdpoint/apiserver/portal/approvals"
	"github.com/holdpoint/holdpoint/apiserver/portal/connect"
	"github.com/holdpoint/holdpoint/apiserver/portal/playground"
	"github.com/holdpoint/holdpoint/apiserver/portal/reference"
	"github.com/holdpoint/holdpoint/apiserver/portal/settings"
	"github.com/holdpoint/holdpoint/apiserver/portal/signin"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/portal/workflows"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/sso"
	"github.com/holdpoint/holdpoint/internal/whatif"
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/turns"
)

// mountAPI adds the doors and the JSON API.
func (s *Server) mountAPI() {
	rest.RegisterDoor(s.Router, s.API, s.Gate)
	mcp.Register(s.Router, s.Guard, s.Gate, s.Policy, s.Stopping)
	rest.RegisterCalls(s.API, s.Gate)
	rest.RegisterGates(s.API, s.Gate)
	rest.RegisterJournal(s.API, s.Journal)
	s.mountOperations()
	s.mountMetrics()
	rest.RegisterSessions(s.API)
	rest.RegisterKeys(s.API)
	rest.RegisterManagement(s.API, s.Manage)
	rest.RegisterCatalog(s.API, s.Catalog)
	rest.RegisterScripts(s.API, s.Gate)
	rest.RegisterPolicy(s.API, s.whatIf())
}

// mountPortal adds the pages.
func (s *Server) mountPortal() {
	site := ui.New(s.Guard)
	site.Mount(s.Router)
	s.Router.GET("/", site.SignedIn(), func(c *gin.Context) { c.Redirect(http.StatusSeeOther, string(ui.Approvals)) })
	s.Router.NoRoute(func(c *gin.Context) {
		err := fault.New(fault.NotFound, "not_found", "There is no such route.")
		if strings.HasPrefix(c.GetHeader("Accept"), "text/html") {
			site.Error(c, err)
		} else {
			problem.Abort(c, err)
		}
	})
	journal := &activity.Pages{Guard: s.Guard, Journal: s.Journal, Snapshots: s.Policy, Store: s.Store}
	journal.Mount(s.Router)
	s.approvalPages().Mount(s.Router)
	settings.Mount(s.Router, s.Guard, s.Manage)
	connect.Mount(s.Router, s.Guard, s.Gate, s.Credentials)
	reference.Mount(s.Router, site, s.API.OpenAPI())
	(&admin.Pages{
		Guard: s.Guard, Store: s.Store, Manage: s.Manage, Catalog: s.Catalog, Gates: s.Gate, Notify: s.Notify,
		WhatIf: s.whatIf(), Activity: journal, Approvals: s.approvalPages(),
	}).Mount(s.Router)
}

// MountSignIn adds the ways in for browsers and MCP clients. provider is nil when there is no single sign-on.
func (s *Server) MountSignIn(provider *sso.Provider) {
	authorizer := oauth.New(s.Guard, s.Store)
	authorizer.Mount(s.Router)
	signin.Mount(s.Router, s.Guard, authorizer, provider)
}

// MountRuns adds the routes and pages of workflows and their runs.
func (s *Server) MountRuns(service *runs.Service) {
	rest.RegisterRuns(s.API, service)
	(&workflows.Pages{Site: ui.New(s.Guard), Runs: service, Approvals: s.approvalPages()}).Mount(s.Router)
}

// MountTurns adds the surfaces on which an agent is spoken to.
func (s *Server) MountTurns(agents *turns.Service) {
	(&agui.Door{Guard: s.Guard, Turns: agents}).Mount(s.Router)
	(&a2a.Door{Guard: s.Guard, Turns: agents}).Mount(s.Router)
	(&playground.Pages{Guard: s.Guard, Snapshots: s.Policy, Store: s.Store, Turns: agents, Approvals: s.approvalPages()}).Mount(s.Router)
}

func (s *Server) approvalPages() *approvals.Pages {
	return &approvals.Pages{Guard: s.Guard, Gates: s.Gate, Snapshots: s.Policy, Store: s.Store, Notify: s.Notify, Stopping: s.Stopping}
}

func (s *Server) whatIf() *whatif.Service {
	return whatif.New(s.Store, s.Policy, s.Journal, s.Manage, gate.StoredArguments)
}
