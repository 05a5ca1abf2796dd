package activity

import (
	"net/url"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

// table is a page of events, with the stories of the held calls among them.
type table struct {
	events      []event
	stories     map[string]story
	person      *identity.Person
	at          *url.URL
	first, next string
}

func newTable(c *gin.Context) *table {
	at := c.Request.URL
	return &table{stories: map[string]story{}, person: auth.PersonOf(c), at: at, first: ui.FirstPage(at.EscapedPath(), at.Query())}
}

// add reports whether the event fits on the page. One that does not shows that there is a next.
func (t *table) add(e event) bool {
	if len(t.events) == pageSize {
		t.next = ui.WithQuery(t.at.EscapedPath(), t.at.Query(), "before", t.events[pageSize-1].Id)
		return false
	}
	t.events = append(t.events, e)
	return true
}

// link leads to the call's record. A member may not read that of somebody else's call, but may read a card that they answered.
func (t *table) link(e event) string {
	if t.person.Role.IsAdmin() || e.User == t.person.Email {
		return CallPath(e.CallId)
	}
	return string(ui.Approvals) + "/" + e.ApprovalId
}

// answers is the page of the person's own answers.
func (p *Pages) answers(c *gin.Context) {
	t := newTable(c)
	events, err := p.Store.AnswersBy(c.Request.Context(), t.person.Workspace, t.person.Email, c.Query("before"), pageSize+1)
	if err != nil {
		p.site().Error(c, err)
		return
	}
	for _, e := range events {
		t.add(event{e})
	}
	p.site().Render(c, page("My answers"), t.answersPage())
}

// Table returns a page of the events that the filter selects and the request's person may see, with its pager.
// The cursor is the request's parameter before. The page that shows it needs Assets.
func (p *Pages) Table(c *gin.Context, filter store.JournalFilter) (templ.Component, error) {
	ctx, person := c.Request.Context(), auth.PersonOf(c)
	entries, err := p.Journal.Read(ctx, person, filter, c.Query("before"), pageSize+1)
	if err != nil {
		return nil, err
	}
	t := newTable(c)
	var held []string
	for _, entry := range entries {
		if e := (event{entry.Event}); t.add(e) && e.isHold() {
			held = append(held, e.CallId)
		}
	}
	if len(held) == 0 {
		return t.render(), nil
	}
	later, err := p.Store.Stories(ctx, person.Workspace, held)
	for _, e := range later {
		t.stories[e.CallId] = append(t.stories[e.CallId], event{e})
	}
	return t.render(), err
}
