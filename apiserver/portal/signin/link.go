package signin

import (
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/store"
)

// ErrPasswordsDiffer is the answer to a form whose two new passwords are not the same.
var ErrPasswordsDiffer = fault.New(fault.Invalid, "invalid", "The two passwords are not the same.")

type linkWording struct{ title, lead, button, done string }

var linkWordings = map[store.LinkPurpose]linkWording{
	store.LinkSetup:      {"Set up Holdpoint", "Create the first owner. You can invite others afterwards.", "Create the owner", "Holdpoint is set up."},
	store.LinkInvitation: {"Join Holdpoint", "Choose a password to finish your account.", "Join", "Welcome to Holdpoint."},
	store.LinkReset:      {"Choose a new password", "This signs you out everywhere else.", "Set the password", "Your password is changed."},
}

func (p *pages) showLink(c *gin.Context, values url.Values, refusal error) {
	link, err := p.accounts.Link(c.Request.Context(), values.Get("token"))
	if err != nil {
		p.site.Error(c, err)
		return
	}
	page := ui.Page{Title: linkWordings[link.Purpose].title}
	problem := page.Refuse(c, refusal)
	p.site.Render(c, page, linkPage(link, values, problem))
}

func (p *pages) useLink(c *gin.Context) {
	values, err := ui.Form(c)
	if err != nil {
		p.site.Error(c, err)
		return
	}
	ctx, token, password := c.Request.Context(), values.Get("token"), values.Get("password")
	var session *account.Session
	link, err := p.accounts.Link(ctx, token)
	switch {
	case err != nil:
	case password != values.Get("again"):
		err = ErrPasswordsDiffer
	case link.Purpose == store.LinkSetup:
		session, err = p.accounts.SetUp(ctx, token, values.Get("email"), password)
	default:
		session, err = p.accounts.UseLink(ctx, token, password)
	}
	if err != nil {
		p.showLink(c, values, err)
		return
	}
	p.guard.StartSession(c, session)
	p.site.Redirect(c, "/", linkWordings[link.Purpose].done)
}
