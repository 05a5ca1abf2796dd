// Package connect is the pages where a member connects their own MCP client and their own credentials for sources.
package connect

import (
	"maps"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/gate/credentials"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

const (
	home        = string(ui.Connect)
	serversPath = home + "/servers/"
	sourcesPath = home + "/sources/"

	keyLifetime = 90 * 24 * time.Hour
)

var errNoServer = fault.New(fault.NotFound, "not_found", "No server of that name is open to you.")

type pages struct {
	site        *ui.Site
	guard       *auth.Guard
	gate        *gate.Service
	credentials *credentials.Service
}

// Mount adds the pages.
func Mount(router gin.IRoutes, guard *auth.Guard, door *gate.Service, kept *credentials.Service) {
	p := &pages{site: ui.New(guard), guard: guard, gate: door, credentials: kept}
	signedIn := p.site.SignedIn()
	router.GET(home, signedIn, p.overview)
	router.GET(serversPath+":name", signedIn, func(c *gin.Context) { p.showServer(c, "", nil) })
	router.POST(serversPath+":name", signedIn, p.createKey)
	router.GET(sourcesPath+":name", signedIn, func(c *gin.Context) { p.showSource(c, c.Param("name"), nil, home, nil) })
	router.POST(sourcesPath+":name", signedIn, p.connect)
	router.POST(sourcesPath+":name/disconnect", signedIn, p.disconnect)
	router.GET(credentials.CallbackPath, signedIn, p.returnFromSource)
	router.GET(string(ui.Approvals)+"/:id/connect", signedIn, p.showGate)
}

// servers returns the person's workspace, and by name the servers in it that are open to them.
func (p *pages) servers(person *identity.Person) (w *snapshot.Workspace, open []*snapshot.Server, err error) {
	if w, err = p.guard.Accounts().Workspace(person.Workspace); err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(w.Servers)) {
		if user := w.UsersByID[person.UserID]; user != nil && w.Servers[name].Policy.Admits(user.Policy) {
			open = append(open, w.Servers[name])
		}
	}
	return w, open, nil
}

func (p *pages) overview(c *gin.Context) {
	person := auth.PersonOf(c)
	var connections []*credentials.Connection
	_, servers, err := p.servers(person)
	if err == nil {
		connections, err = p.credentials.Connections(c.Request.Context(), person)
	}
	if err != nil {
		p.site.Error(c, err)
		return
	}
	p.site.Render(c, ui.Page{Title: "Connect", Section: ui.Connect}, overviewPage(person, servers, connections))
}

func (p *pages) showServer(c *gin.Context, key string, refusal error) {
	person := auth.PersonOf(c)
	w, servers, err := p.servers(person)
	i := slices.IndexFunc(servers, func(s *snapshot.Server) bool { return s.Doc.Name == c.Param("name") })
	if err == nil && i < 0 {
		err = errNoServer
	}
	if err != nil {
		p.site.Error(c, err)
		return
	}
	page := ui.Page{Title: "Connect to " + c.Param("name"), Section: ui.Connect}
	view := serverView{Server: servers[i].Doc, BaseURL: p.guard.URL(""), Key: key, Problem: page.Refuse(c, refusal)}
	if person.Role.IsAdmin() {
		view.Agents = slices.Sorted(maps.Keys(w.Agents))
	}
	p.site.Render(c, page, serverPage(view))
}

func (p *pages) createKey(c *gin.Context) {
	values, err := ui.Form(c)
	var key *account.Key
	if err == nil {
		key, err = p.guard.Accounts().CreateKey(c.Request.Context(), auth.PersonOf(c), account.NewKey{
			Name: values.Get("name"), Agent: values.Get("agent"), ExpiresAt: new(time.Now().Add(keyLifetime)),
			Reach: account.Reach{Servers: []string{c.Param("name")}},
		})
	}
	if err != nil {
		p.showServer(c, "", err)
		return
	}
	p.showServer(c, key.Secret, nil)
}
