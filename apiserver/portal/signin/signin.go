// Package signin is the pages by which a person comes in: sign-in, one-time links, and consent to an MCP client.
//
// Opening a page uses nothing up and signs nobody in, and after signing in the browser is only ever sent within this site.
package signin

import (
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/oauth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/sso"
)

const (
	providerPath   = "/sign-in/oidc"
	providerCookie = "holdpoint_oidc"
)

type pages struct {
	site     *ui.Site
	guard    *auth.Guard
	accounts *account.Service
	oauth    *oauth.Server
	provider *sso.Provider
}

// Mount adds the pages. provider is nil when there is none.
func Mount(router gin.IRoutes, guard *auth.Guard, authorizer *oauth.Server, provider *sso.Provider) {
	p := &pages{site: ui.New(guard), guard: guard, accounts: guard.Accounts(), oauth: authorizer, provider: provider}
	public, signedIn := p.site.Public(), p.site.SignedIn()
	router.GET(auth.SignInPath, public, func(c *gin.Context) { p.showSignIn(c, c.Request.URL.Query(), nil) })
	router.POST(auth.SignInPath, public, p.signIn)
	router.POST(ui.SignOutPath, public, p.signOut)
	if provider != nil {
		router.POST(providerPath, public, p.leaveForProvider)
		router.GET(sso.CallbackPath, public, p.returnFromProvider)
	}
	for _, path := range account.LinkPaths {
		router.GET(path, public, func(c *gin.Context) { p.showLink(c, c.Request.URL.Query(), nil) })
		router.POST(path, public, p.useLink)
	}
	router.GET(oauth.ConsentPath, signedIn, p.showConsent)
	router.POST(oauth.ConsentPath, signedIn, p.consent)
}

type signInForm struct {
	Email, Workspace, Next string
	AskWorkspace           bool
	NeedsSetup             bool
	Provider               string
	Problem                *problem.Problem
}

func (p *pages) showSignIn(c *gin.Context, values url.Values, err error) {
	page := ui.Page{Title: "Sign in", LeavesSite: p.provider != nil}
	form := signInForm{
		Email: values.Get("email"), Workspace: values.Get("workspace"), Next: auth.LocalPath(values.Get("next")),
		AskWorkspace: p.accounts.SeveralWorkspaces(), NeedsSetup: p.accounts.NeedsSetup(), Problem: page.Refuse(c, err),
	}
	if p.provider != nil {
		form.Provider = p.provider.Label()
	}
	p.site.Render(c, page, signInPage(form))
}

func (p *pages) signIn(c *gin.Context) {
	values, err := ui.Form(c)
	var session *account.Session
	if err == nil {
		session, err = p.accounts.SignIn(c.Request.Context(), values.Get("workspace"), values.Get("email"), auth.Proof(c, values.Get("password")))
	}
	if err != nil {
		p.showSignIn(c, values, err)
		return
	}
	p.guard.StartSession(c, session)
	p.site.Redirect(c, values.Get("next"), "")
}

func (p *pages) signOut(c *gin.Context) {
	if err := p.guard.EndSession(c); err != nil {
		p.site.Error(c, err)
		return
	}
	p.site.Redirect(c, auth.SignInPath, "You are signed out.")
}
