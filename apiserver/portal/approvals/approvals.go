// Package approvals is the inbox and the card on which people decide gates.
//
// Every decision goes through gate.Decide with the revision that the page showed. No GET changes anything,
// and no page is given a call's result or an unredacted argument.
package approvals

import (
	"embed"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	inboxPath  = string(ui.Approvals)
	reviewPath = inboxPath + "/review"
	eventsPath = inboxPath + "/events"
)

//go:embed static
var static embed.FS

// Assets go in the ui.Page of any page that shows a Widget.
//
// They also keep the page live. When a gate changes, the page is read again, and each element that has an id
// and a data-live attribute is replaced if the attribute's value has changed. A data-live-every attribute
// on one of them also has the page read again after that many seconds, and a holdpoint:refresh event on the document at once.
var Assets = []*ui.Asset{
	ui.NewAsset(static, "static/approvals.css"), ui.NewAsset(static, "static/live.js"), ui.NewAsset(static, "static/keys.js"),
}

// Pages serves Approvals.
type Pages struct {
	Guard     *auth.Guard
	Gates     *gate.Service
	Snapshots *snapshot.Cache
	Store     *store.Store
	Notify    *notify.Service

	// Stopping ends the event streams when it is closed.
	Stopping <-chan struct{}
}

func (p *Pages) site() *ui.Site { return ui.New(p.Guard) }

// Mount adds the routes.
func (p *Pages) Mount(router gin.IRoutes) {
	site := p.site()
	site.Serve(router, Assets...)
	router.GET(inboxPath, site.SignedIn(), p.inbox)
	router.GET(eventsPath, site.SignedIn(), p.events)
	router.GET(reviewPath, site.SignedIn(), p.review)
	router.POST(reviewPath, site.SignedIn(), p.decideAll)
	router.GET(inboxPath+"/:id", site.SignedIn(), p.card)
	router.POST(inboxPath+"/:id", site.SignedIn(), p.decide)
}

// CardPath returns the path of a gate's card.
func CardPath(gateID string) string { return inboxPath + "/" + gateID }

func page(title string, status int) ui.Page {
	return ui.Page{Title: title, Section: ui.Approvals, Status: status, Assets: Assets}
}
