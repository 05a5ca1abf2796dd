package signin

import (
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/sso"
)

func (p *pages) leaveForProvider(c *gin.Context) {
	values, err := ui.Form(c)
	var address, ticket string
	if err == nil {
		address, ticket, err = p.provider.Begin(c.Request.Context(), values.Get("workspace"), auth.LocalPath(values.Get("next")))
	}
	if err != nil {
		p.showSignIn(c, values, err)
		return
	}
	p.guard.SetCookie(c, providerCookie, ticket, sso.FlowLifetime)
	c.Redirect(http.StatusSeeOther, address)
}

func (p *pages) returnFromProvider(c *gin.Context) {
	session, next, err := p.provider.Finish(c.Request.Context(), p.guard.Cookie(c, providerCookie), c.Request.URL.Query())
	p.guard.SetCookie(c, providerCookie, "", 0)
	if err != nil {
		p.showSignIn(c, url.Values{"next": {next}}, err)
		return
	}
	p.guard.StartSession(c, session)
	p.site.Redirect(c, next, "")
}
