// Package settings is the portal's pages for people and their credentials: the account, keys, personal tokens,
// users, groups and workspaces. A secret is shown once, on the page that answers the form which made it.
package settings

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

// The paths of the tabs. Autonomy is served by another package.
const (
	AccountPath    = string(ui.Settings)
	KeysPath       = AccountPath + "/keys"
	TokensPath     = AccountPath + "/tokens"
	AutonomyPath   = AccountPath + "/autonomy"
	UsersPath      = AccountPath + "/users"
	GroupsPath     = AccountPath + "/groups"
	WorkspacesPath = AccountPath + "/workspaces"
)

const pageSize = 50

type pages struct {
	site     *ui.Site
	guard    *auth.Guard
	accounts *account.Service
	manage   *manage.Service
}

// Mount adds the pages.
func Mount(router gin.IRoutes, guard *auth.Guard, m *manage.Service) {
	p := &pages{site: ui.New(guard), guard: guard, accounts: guard.Accounts(), manage: m}
	anyone, admins := p.site.SignedIn(), p.site.Admins()
	for _, page := range []struct {
		path    string
		who     gin.HandlerFunc
		show    view
		actions map[string]action
	}{
		{AccountPath, anyone, p.account, map[string]action{"/name": p.rename, "/password": p.changePassword}},
		{KeysPath, anyone, p.keys, map[string]action{"": p.createKey, "/:id/rotate": p.rotateKey, "/:id/revoke": p.revokeKey}},
		{TokensPath, anyone, p.tokens, map[string]action{"": p.createToken, "/:id/revoke": p.revokeToken}},
		{UsersPath, admins, p.users, map[string]action{"": p.invite}},
		{UsersPath + "/:id", admins, p.user, map[string]action{"": p.saveUser, "/link": p.createLink, "/link/withdraw": p.withdrawLink, "/remove": p.removeUser}},
		{GroupsPath, admins, p.groups, map[string]action{"": p.changeGroup}},
		{WorkspacesPath, anyone, p.workspaces, map[string]action{"": p.createWorkspace}},
	} {
		router.GET(page.path, page.who, p.handle(page.show, nil))
		for path, act := range page.actions {
			router.POST(page.path+path, page.who, p.handle(page.show, act))
		}
	}
}

// visit is one request for a page, and what its form, if any, came to.
type visit struct {
	gin       *gin.Context
	ctx       context.Context
	person    *identity.Person
	workspace *snapshot.Workspace

	// form is what was posted. It is kept only after a refusal, to fill the fields again.
	form    url.Values
	problem *problem.Problem

	// An action either sends the browser on with a flash, or stays to show a secret.
	next, flash string
	secret      *secretNote
}

type secretNote struct{ title, caption, value, advice string }

type (
	view   func(*visit) (title string, body templ.Component, err error)
	action func(*visit) error
)

func (p *pages) handle(show view, act action) gin.HandlerFunc {
	return func(c *gin.Context) {
		v := &visit{gin: c, ctx: c.Request.Context(), person: auth.PersonOf(c)}
		page := ui.Page{Section: ui.Settings}
		err := p.load(v)
		if err == nil && act != nil {
			if v.form, err = ui.Form(c); err == nil {
				err = act(v)
			}
			if v.problem = page.Refuse(c, err); err == nil && v.secret == nil {
				p.site.Redirect(c, v.next, v.flash)
				return
			} else if err == nil {
				v.form = nil
			}
			err = p.load(v)
		}
		var body templ.Component
		if err == nil {
			page.Title, body, err = show(v)
		}
		if err != nil {
			p.site.Error(c, err)
			return
		}
		p.site.Render(c, page, body)
	}
}

func (p *pages) load(v *visit) (err error) {
	if v.workspace, err = p.accounts.Workspace(v.person.Workspace); err == nil && v.workspace.UsersByID[v.person.UserID] == nil {
		return account.ErrUnauthenticated
	}
	return err
}

// field returns what was typed into a refused form, or else the stored value.
func (v *visit) field(name, stored string) string {
	if v.form.Has(name) {
		return v.form.Get(name)
	}
	return stored
}

func (v *visit) page() account.Page {
	return account.Page{User: v.gin.Query("user"), Before: v.gin.Query("before"), Limit: pageSize}
}

// pager links to the first page, and to the one after a full page that ends with the id last.
func (v *visit) pager(path string, shown int, last func() string) templ.Component {
	var first, next string
	query := v.gin.Request.URL.Query()
	if query.Has("before") {
		first = ui.WithQuery(path, query, "before", "")
	}
	if shown == pageSize {
		next = ui.WithQuery(path, query, "before", last())
	}
	return ui.Pager(first, next)
}

var lifetimes = []ui.Option{{Value: "7", Label: "In 7 days"}, {Value: "30", Label: "In 30 days"}, {Value: "90", Label: "In 90 days"}, {Value: "365", Label: "In a year"}, {Value: "0", Label: "Never"}}

func (v *visit) expiry() (*time.Time, error) {
	days, err := strconv.ParseUint(cmp.Or(v.form.Get("days"), "0"), 10, 16)
	if err != nil {
		return nil, fault.New(fault.Invalid, "invalid", "Choose when it expires from the list.")
	} else if days == 0 {
		return nil, nil
	}
	return new(time.Now().AddDate(0, 0, int(days))), nil
}

// lines returns the lines of text that are not blank.
func lines(text string) (all []string) {
	for entry := range strings.Lines(text) {
		if entry = strings.TrimSpace(entry); entry != "" {
			all = append(all, entry)
		}
	}
	return all
}

func tabs(person *identity.Person, open string) (links []ui.Link) {
	admin := person.Role.IsAdmin()
	for _, tab := range []struct {
		label, path string
		shown       bool
	}{
		{"Account", AccountPath, true}, {"Keys", KeysPath, true}, {"Tokens", TokensPath, true}, {"Autonomy", AutonomyPath, admin},
		{"Users", UsersPath, admin}, {"Groups", GroupsPath, admin}, {"Workspaces", WorkspacesPath, manage.RunsDeployment(person)},
	} {
		if tab.shown {
			links = append(links, ui.Link{Label: tab.label, URL: tab.path, Current: tab.path == open})
		}
	}
	return links
}
