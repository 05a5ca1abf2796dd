package connect

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/gate/credentials"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/store"
)

const flowCookie = "holdpoint_connect"

// showGate is where an auth gate's requester connects. Anybody else, and an ended gate, go to its card.
func (p *pages) showGate(c *gin.Context) {
	person := auth.PersonOf(c)
	view, err := p.gate.Gate(c.Request.Context(), person, c.Param("id"))
	if err != nil {
		p.site.Error(c, err)
		return
	}
	card := string(ui.Approvals) + "/" + view.ID
	if view.Kind != store.GateAuth || view.Status != store.GatePending || view.Requester != person.Email {
		p.site.Redirect(c, card, "")
		return
	}
	p.showSource(c, view.Source, view, card, nil)
}

func (p *pages) showSource(c *gin.Context, source string, waiting *gate.View, next string, refusal error) {
	connection, err := p.credentials.Connection(c.Request.Context(), auth.PersonOf(c), source)
	if err != nil {
		p.site.Error(c, err)
		return
	}
	page := ui.Page{Title: "Connect " + source, Section: ui.Connect, LeavesSite: connection.Method == config.PerUserOAuth}
	problem := page.Refuse(c, refusal)
	p.site.Render(c, page, sourcePage(connection, waiting, next, problem))
}

func (p *pages) connect(c *gin.Context) {
	values, err := ui.Form(c)
	if err != nil {
		p.site.Error(c, err)
		return
	}
	ctx, person, source, next := c.Request.Context(), auth.PersonOf(c), c.Param("name"), auth.LocalPath(cmp.Or(values.Get("next"), home))
	// A form without a revision reads as 0, which no source has.
	revision, _ := strconv.ParseInt(values.Get("revision"), 10, 32)
	if values.Has("secret") {
		p.conclude(c, source, next, p.credentials.ConnectSecret(ctx, person, source, int32(revision), values.Get("secret")))
		return
	}
	address, ticket, err := p.credentials.BeginOAuth(ctx, person, source, int32(revision), next)
	if err != nil {
		p.conclude(c, source, next, err)
		return
	}
	p.guard.SetCookie(c, flowCookie, ticket, credentials.FlowLifetime)
	c.Redirect(http.StatusSeeOther, address)
}

func (p *pages) returnFromSource(c *gin.Context) {
	source, next, err := p.credentials.FinishOAuth(c.Request.Context(), auth.PersonOf(c), p.guard.Cookie(c, flowCookie), c.Request.URL.Query())
	if source == "" {
		p.site.Error(c, err)
		return
	}
	p.guard.SetCookie(c, flowCookie, "", 0)
	p.conclude(c, source, next, err)
}

// conclude lets the person's waiting calls go on once a credential is stored, and otherwise shows the form again.
func (p *pages) conclude(c *gin.Context, source, next string, err error) {
	if err == nil {
		err = p.gate.Connected(c.Request.Context(), auth.PersonOf(c), source)
	}
	if err != nil {
		p.showSource(c, source, nil, next, err)
		return
	}
	p.site.Redirect(c, next, source+" is connected.")
}

func (p *pages) disconnect(c *gin.Context) {
	if err := p.credentials.Disconnect(c.Request.Context(), auth.PersonOf(c), c.Param("name")); err != nil {
		p.site.Error(c, err)
		return
	}
	p.site.Redirect(c, home, c.Param("name")+" is disconnected.")
}
