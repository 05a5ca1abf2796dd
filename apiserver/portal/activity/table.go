package activity

import (
	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/store"
)

// table is a page of events, with the stories of the held calls among them.
type table struct {
	events      []event
	stories     map[string]story
	first, next string
}

// Table returns a page of the events that the filter selects and the request's person may see, with its pager.
// The cursor is the request's parameter before. The page that shows it needs Assets.
func (p *Pages) Table(c *gin.Context, filter store.JournalFilter) (templ.Component, error) {
	ctx, person, at := c.Request.Context(), auth.PersonOf(c), c.Request.URL
	entries, err := p.Journal.Read(ctx, person, filter, c.Query("before"), pageSize+1)
	if err != nil {
		return nil, err
	}
	t := &table{stories: map[string]story{}, first: ui.FirstPage(at.EscapedPath(), at.Query())}
	if len(entries) > pageSize {
		entries = entries[:pageSize]
		t.next = ui.WithQuery(at.EscapedPath(), at.Query(), "before", entries[pageSize-1].Id)
	}
	var held []string
	for _, entry := range entries {
		e := event{entry.Event}
		if t.events = append(t.events, e); e.isHold() {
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
