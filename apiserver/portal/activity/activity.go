// Package activity shows the journal: as a list, as one call's timeline, and as charts.
//
// It reads only the journal, so a call's record outlives its gate. An admin sees the workspace's events,
// and a member their own and the answers that they gave.
package activity

import (
	"embed"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	listPath    = string(ui.Activity)
	answersPath = listPath + "/answers"
	chartsPath  = listPath + "/charts"
	exportPath  = "/v1/journal.csv"
)

//go:embed activity.css
var static embed.FS

// Assets go in the ui.Page of any page that shows a Table.
var Assets = []*ui.Asset{ui.NewAsset(static, "activity.css")}

// Pages serves Activity.
type Pages struct {
	Guard     *auth.Guard
	Journal   *journal.Writer
	Snapshots *snapshot.Cache
	Store     *store.Store
}

func (p *Pages) site() *ui.Site { return ui.New(p.Guard) }

// Mount adds the routes.
func (p *Pages) Mount(router gin.IRoutes) {
	site := p.site()
	site.Serve(router, Assets...)
	router.GET(listPath, site.SignedIn(), p.list)
	router.GET(answersPath, site.SignedIn(), p.answers)
	router.GET(chartsPath, site.SignedIn(), p.charts)
	router.GET(CallPath(":id"), site.SignedIn(), p.call)
}

// CallPath returns the path of a call's record.
func CallPath(callID string) string { return listPath + "/calls/" + callID }

func page(title string) ui.Page { return ui.Page{Title: title, Section: ui.Activity, Assets: Assets} }
