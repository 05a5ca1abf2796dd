package signin

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/oauth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/policy"
)

var errNoServer = fault.New(fault.Conflict, "no_server", "No server that is open to you names an agent for its clients. An admin can set one.")

// offer is a server that the client could be given, and the agent that it would act as there.
type offer struct {
	Server string
	Agent  *policy.Agent
}

var levels = map[policy.Level]string{
	policy.LevelFull: "acts without asking, unless a rule holds the call", policy.LevelSupervised: "asks before it acts", policy.LevelReadOnly: "only reads",
}

func (p *pages) showConsent(c *gin.Context) {
	ticket, person := c.Query("request"), auth.PersonOf(c)
	request, err := p.oauth.Request(ticket)
	if err != nil {
		p.site.Error(c, err)
		return
	}
	page := ui.Page{Title: "Connect an MCP client", Bare: true, LeavesSite: true}
	offers, err := p.offers(person, request)
	problem := page.Refuse(c, err)
	p.site.Render(c, page, consentPage(ticket, request, person, offers, problem))
}

func (p *pages) offers(person *identity.Person, request *oauth.Request) (offers []offer, err error) {
	w, err := p.accounts.Workspace(person.Workspace)
	if err != nil {
		return nil, err
	}
	servers := []string{request.Server}
	if request.Server == "" {
		servers = slices.Sorted(maps.Keys(w.Servers))
	}
	for _, server := range servers {
		if agent, err := p.accounts.OAuthAgent(person, server); err == nil {
			offers = append(offers, offer{server, agent.Policy})
		} else if request.Server != "" {
			return nil, err
		}
	}
	if len(offers) == 0 {
		return nil, errNoServer
	}
	return offers, nil
}

func (p *pages) consent(c *gin.Context) {
	address, err := p.answerConsent(c)
	if err != nil {
		p.site.Error(c, err)
		return
	}
	c.Redirect(http.StatusSeeOther, address)
}

func (p *pages) answerConsent(c *gin.Context) (string, error) {
	values, err := ui.Form(c)
	if err != nil {
		return "", err
	}
	request, err := p.oauth.Request(values.Get("request"))
	if err != nil {
		return "", err
	}
	if values.Get("answer") != "allow" {
		return p.oauth.Deny(request)
	}
	request.Server = cmp.Or(request.Server, values.Get("server"))
	return p.oauth.Allow(c.Request.Context(), auth.PersonOf(c), request)
}
