package approvals

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/url"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	// pageSize is also the most gates that can be decided at once.
	pageSize = 50

	// maxCounted is how many waiting gates are looked at for a count or a notification.
	maxCounted = 100
)

// tab is one way to look at the inbox.
type tab struct {
	name, label string
	whose       gate.Whose
	filter      store.GateFilter
	adminsOnly  bool

	// empty and advice are said when it has nothing to show.
	empty, advice string
}

var tabs = []tab{
	{label: "For me", whose: gate.ForMe, filter: store.GateFilter{Pending: true},
		empty: "Nothing is waiting for you", advice: "When an agent’s call needs your answer it appears here, with no need to reload."},
	{name: "asked", label: "Asked by me", whose: gate.AskedByMe,
		empty: "None of your calls has been held", advice: "Calls that your agents make appear here when they have to wait for a person."},
	{name: "decided", label: "Decided", filter: store.GateFilter{Ended: true},
		empty: "Nothing has been decided yet", advice: "Approved, denied and lapsed calls are listed here."},
	{name: "all", label: "All waiting", filter: store.GateFilter{Pending: true}, adminsOnly: true,
		empty: "Nothing is waiting", advice: "Every call that waits in this workspace is listed here, whoever decides it."},
}

// inbox is a page of gates.
type inbox struct {
	person *identity.Person
	query  url.Values
	tab    tab
	gates  []shown
	next   string

	waiting         int
	unheard         []unheard
	hasUnknowns     bool
	agents, sources []string
}

func (p *Pages) inbox(c *gin.Context) {
	in, err := p.readInbox(c.Request.Context(), auth.PersonOf(c), c.Request.URL.Query())
	if err != nil {
		p.site().Error(c, err)
		return
	}
	p.site().Render(c, page("Approvals", 0), in.page())
}

func (p *Pages) readInbox(ctx context.Context, person *identity.Person, query url.Values) (*inbox, error) {
	in := &inbox{person: person, query: query}
	in.tab = tabs[max(slices.IndexFunc(tabs, func(t tab) bool { return t.name == query.Get("tab") }), 0)]
	filter := in.tab.filter
	filter.Agent, filter.Source, filter.Tool, filter.Requester = query.Get("agent"), query.Get("source"), query.Get("tool"), query.Get("user")
	views, next, err := p.Gates.Gates(ctx, person, in.tab.whose, filter, query.Get("before"), pageSize)
	if err != nil {
		return nil, err
	}
	for _, view := range views {
		in.gates = append(in.gates, shown{View: view})
	}
	if next != "" {
		in.next = ui.WithQuery(inboxPath, query, "before", next)
	}
	if w := p.Snapshots.Workspace(person.Workspace); w != nil {
		in.agents, in.sources = slices.Sorted(maps.Keys(w.Agents)), slices.Sorted(maps.Keys(w.Sources))
	}
	waiting := unanswered(views)
	if listsAll := in.tab.whose == gate.ForMe && !in.filtered() && query.Get("before")+next == ""; !listsAll {
		if waiting, err = p.waitingFor(ctx, person); err != nil {
			return nil, err
		}
	}
	in.waiting = len(waiting)
	if person.Role.IsAdmin() {
		unknowns, err := p.Gates.Unknowns(ctx, person, "", 1)
		if err != nil {
			return nil, err
		}
		in.hasUnknowns = len(unknowns) > 0
	}
	in.unheard, err = p.unheard(ctx, person)
	return in, err
}

// waitingFor returns the newest gates that still need the person's answer.
func (p *Pages) waitingFor(ctx context.Context, person *identity.Person) ([]*gate.View, error) {
	views, _, err := p.Gates.Gates(ctx, person, gate.ForMe, store.GateFilter{Pending: true}, "", maxCounted)
	return unanswered(views), err
}

func unanswered(views []*gate.View) []*gate.View {
	return slices.DeleteFunc(views, func(view *gate.View) bool { return view.Voted })
}

func (in *inbox) tabs() (links []ui.Link) {
	for _, t := range tabs {
		if t.whose == gate.ForMe && in.waiting >= maxCounted {
			t.label += " (99+)"
		} else if t.whose == gate.ForMe && in.waiting > 0 {
			t.label += " (" + ui.Number(in.waiting) + ")"
		}
		if !t.adminsOnly || in.person.Role.IsAdmin() {
			links = append(links, ui.Link{Label: t.label, URL: ui.WithQuery(inboxPath, in.query, "tab", t.name, "before", ""), Current: t.name == in.tab.name})
		}
	}
	return links
}

func (in *inbox) filtered() bool {
	return in.query.Get("agent")+in.query.Get("source")+in.query.Get("tool")+in.query.Get("user") != ""
}

func (in *inbox) unfiltered() string { return ui.WithQuery(inboxPath, nil, "tab", in.tab.name) }

func versionOf(gates []shown) string {
	sum := sha256.New()
	for _, g := range gates {
		sum.Write([]byte(g.version()))
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
