package activity

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const pageSize = 50

var errDate = fault.New(fault.Malformed, "malformed", "A date must be written as year, month and day, such as 2030-01-31.")

var kinds = []ui.Option{
	{Value: journal.KindDecision, Label: "Gate decisions"}, {Value: journal.KindResolution, Label: "People’s answers"},
	{Value: journal.KindOutcome, Label: "How calls ended"}, {Value: journal.KindNotification, Label: "Notifications"},
	{Value: journal.KindAccess, Label: "Resources and prompts"}, {Value: journal.KindChange, Label: "Changes"},
	{Value: journal.KindRefusal, Label: "Refused requests"}, {Value: "run", Label: "Workflow runs"},
}

var outcomes = []ui.Option{
	{Value: "allow", Label: "Allowed"}, {Value: "hold", Label: "Held"}, {Value: "deny", Label: "Denied by policy"},
	{Value: "approved", Label: "Approved"}, {Value: "denied", Label: "Denied or lapsed"}, {Value: "cancelled", Label: "Withdrawn"},
	{Value: "failed", Label: "Failed"}, {Value: "not_run", Label: "Did not run"}, {Value: "unknown", Label: "Unknown"},
}

// list is the page of events.
type list struct {
	query  url.Values
	filter store.JournalFilter
	table  templ.Component

	isAdmin                  bool
	agents, sources, servers []string
}

func (p *Pages) list(c *gin.Context) {
	person := auth.PersonOf(c)
	l := &list{query: c.Request.URL.Query(), isAdmin: person.Role.IsAdmin()}
	var err error
	if l.filter, err = filterOf(l.query); err == nil {
		l.table, err = p.Table(c, l.filter)
	}
	if err != nil {
		p.site().Error(c, err)
		return
	}
	if w := p.Snapshots.Workspace(person.Workspace); w != nil {
		l.agents, l.sources, l.servers = slices.Sorted(maps.Keys(w.Agents)), slices.Sorted(maps.Keys(w.Sources)), slices.Sorted(maps.Keys(w.Servers))
	}
	p.site().Render(c, page("Activity"), l.page())
}

// textFilters returns a filter's fields by the names that both the page and the export give them.
func textFilters(f *store.JournalFilter) map[string]*string {
	return map[string]*string{
		"kind": &f.Kind, "outcome": &f.Outcome, "reason": &f.Reason, "user": &f.User, "agent": &f.Agent,
		"server": &f.Server, "source": &f.Source, "tool": &f.Tool, "call_id": &f.CallID, "approval_id": &f.ApprovalID,
	}
}

func filterOf(query url.Values) (f store.JournalFilter, err error) {
	for name, field := range textFilters(&f) {
		*field = query.Get(name)
	}
	f.Gates = query.Get("gates") == "true"
	if day := query.Get("from"); day != "" {
		if f.Since, err = time.Parse(time.DateOnly, day); err != nil {
			return f, errDate
		}
	}
	if day := query.Get("to"); day != "" {
		if f.Until, err = time.Parse(time.DateOnly, day); err != nil {
			return f, errDate
		}
		f.Until = f.Until.AddDate(0, 0, 1)
	}
	return f, f.Check()
}

// ExportPath returns the path of the CSV file of the events that a filter selects.
func ExportPath(f store.JournalFilter) string {
	query := url.Values{}
	for name, field := range textFilters(&f) {
		query.Set(name, *field)
	}
	if f.Gates {
		query.Set("gates", "true")
	}
	for name, at := range map[string]time.Time{"since": f.Since, "until": f.Until} {
		if !at.IsZero() {
			query.Set(name, at.Format(time.RFC3339))
		}
	}
	return ui.WithQuery(exportPath, query)
}

// views are the filters that have a tab.
var views = []struct {
	label  string
	filter store.JournalFilter
}{
	{"All", store.JournalFilter{}},
	{"Gate decisions", store.JournalFilter{Kind: journal.KindDecision}},
	{"Held calls", store.JournalFilter{Kind: journal.KindDecision, Outcome: string(policy.Held)}},
}

// view returns the narrowest of the views that the filter lies within.
func (l *list) view() (at int) {
	for i, v := range views {
		if v.filter.Kind == l.filter.Kind && (v.filter.Outcome == "" || v.filter.Outcome == l.filter.Outcome) {
			at = i
		}
	}
	return at
}

// tabs marks the view at current, or after them the answers and then the charts.
func tabs(query url.Values, current int) (links []ui.Link) {
	for _, v := range views {
		links = append(links, ui.Link{Label: v.label, URL: ui.WithQuery(listPath, query, "kind", v.filter.Kind, "outcome", v.filter.Outcome, "before", "")})
	}
	links = append(links, ui.Link{Label: "My answers", URL: answersPath}, ui.Link{Label: "Charts", URL: chartsPath})
	links[current].Current = true
	return links
}
