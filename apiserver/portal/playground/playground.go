// Package playground is the page on which a person talks to an agent, or calls one tool from a form.
//
// Turns run under the person's internal key, so policy treats them as it would any key of theirs.
// Only that person sees a thread, and its holds are decided with the widget of package approvals.
package playground

import (
	"embed"
	"net/url"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/approvals"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/turns"
)

const (
	pagePath   = string(ui.Playground)
	stopPath   = pagePath + "/stop"
	eventsPath = pagePath + "/events"
)

//go:embed static
var static embed.FS

var assets = []*ui.Asset{ui.NewAsset(static, "static/playground.css"), ui.NewAsset(static, "static/playground.js")}

// widgetAssets leave out the shortcuts. People begin typing on this page, and a letter and a space would press a button.
var widgetAssets = slices.DeleteFunc(slices.Clone(approvals.Assets), func(a *ui.Asset) bool { return strings.Contains(a.Path(), "keys") })

// Pages serves the Playground.
type Pages struct {
	Guard     *auth.Guard
	Snapshots *snapshot.Cache
	Store     *store.Store
	Turns     *turns.Service
	Approvals *approvals.Pages
}

func (p *Pages) site() *ui.Site { return ui.New(p.Guard) }

// Mount adds the routes.
func (p *Pages) Mount(router gin.IRoutes) {
	site := p.site()
	site.Serve(router, assets...)
	router.GET(pagePath, site.SignedIn(), func(c *gin.Context) { p.show(c, nil, nil) })
	router.POST(pagePath, site.SignedIn(), p.send)
	router.POST(stopPath, site.SignedIn(), p.stop)
	router.GET(eventsPath, site.SignedIn(), p.events)
}

// show sends the page, with what was typed into a form that was refused.
func (p *Pages) show(c *gin.Context, typed url.Values, refused error) {
	v, err := p.open(c)
	if err == nil {
		err = p.readThread(c, v)
	}
	if err != nil {
		p.site().Error(c, err)
		return
	}
	page := ui.Page{Title: "Playground", Section: ui.Playground, Assets: slices.Concat(widgetAssets, assets)}
	if refused != nil {
		v.refusal = page.Refuse(c, refused)
		_, _ = v.message(typed) // It fills in the fields, and marks those that cannot be read.
	}
	p.site().Render(c, page, v.page())
}
