// Package admin is the portal's pages for configuration: sources, servers, their rules, agents, the workspace's
// autonomy, unknown calls and the first run.
//
// Every change goes through package manage, which authorises and validates it. No page shows a stored credential,
// a refused form keeps what was typed, and nobody's save silently undoes another's.
package admin

import (
	"embed"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/activity"
	"github.com/holdpoint/holdpoint/apiserver/portal/approvals"
	"github.com/holdpoint/holdpoint/apiserver/portal/settings"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/whatif"
)

const (
	startPath   = "/start"
	unknownPath = "/unknown-calls"
)

//go:embed static
var static embed.FS

var assets = []*ui.Asset{ui.NewAsset(static, "static/admin.css"), ui.NewAsset(static, "static/admin.js")}

// Pages serves the pages.
type Pages struct {
	Guard     *auth.Guard
	Store     *store.Store
	Manage    *manage.Service
	Catalog   *catalog.Catalog
	Gates     *gate.Service
	Notify    *notify.Service
	WhatIf    *whatif.Service
	Activity  *activity.Pages
	Approvals *approvals.Pages
}

// routes gives the pages at or below a path. Each answers a GET, and the POST of its own forms.
type routes map[string]func(*visit) error

// Mount adds the routes.
func (p *Pages) Mount(router gin.IRoutes) {
	site := ui.New(p.Guard)
	site.Serve(router, assets...)
	add := func(who gin.HandlerFunc, section ui.Section, base string, kind config.Kind, pages routes) {
		for path, page := range pages {
			handle := p.handler(site, section, kind, page)
			router.GET(base+path, who, handle)
			router.POST(base+path, who, handle)
		}
	}
	anyone, admins := site.SignedIn(), site.Admins()
	add(anyone, ui.Sources, string(ui.Sources), config.KindSource, routes{
		"": sources, "/:name": sourceOverview, "/:name/changes": toolChanges, "/:name/tool": registeredTool,
		"/:name/settings": sourceSettings, "/:name/target": target, "/:name/rules": rules, "/:name/rules/history": history,
	})
	add(anyone, ui.Servers, string(ui.Servers), config.KindServer, routes{
		"": servers, "/:name": serverOverview,
		"/:name/settings": serverSettings, "/:name/target": target, "/:name/rules": rules, "/:name/rules/history": history,
	})
	add(anyone, ui.Agents, string(ui.Agents), config.KindAgent, routes{"": agents, "/:name": agentAutonomy, "/:name/audit": agentAudit})
	add(admins, ui.Settings, settings.AutonomyPath, config.KindWorkspace, routes{"": autonomy, "/target": target})
	add(admins, ui.Approvals, "", "", routes{startPath: start, unknownPath: unknownCalls})
}
