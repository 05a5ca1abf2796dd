package ui

import (
	"net/url"
	"strings"

	"github.com/holdpoint/holdpoint/internal/identity"
)

// Section is an entry of the navigation. Its value is its path.
type Section string

// The sections.
const (
	Approvals  Section = "/approvals"
	Activity   Section = "/activity"
	Playground Section = "/playground"
	Sources    Section = "/sources"
	Servers    Section = "/servers"
	Agents     Section = "/agents"
	Workflows  Section = "/workflows"
	Connect    Section = "/connect"
	Settings   Section = "/settings"
	Temporal   Section = "/temporal/"
)

const (
	// SignOutPath takes the POST of the sign-out button.
	SignOutPath = "/sign-out"

	// RefreshHeader marks the request with which a live page reads itself again.
	RefreshHeader = "Holdpoint-Refresh"
)

// sections is the navigation, in groups.
var sections = [][]Section{{Approvals, Activity, Playground}, {Sources, Servers, Agents, Workflows}, {Connect, Settings, Temporal}}

func (s Section) name() string  { return strings.Trim(string(s), "/") }
func (s Section) label() string { return Capital(s.name()) }

// frame is a page and whom it is for.
type frame struct {
	Page
	person *identity.Person
	frozen bool
	flash  string
}

// Link is a label with an address.
type Link struct {
	Label string
	URL   string

	// Current marks the tab that is open.
	Current bool
}

// WithQuery returns a path with a query, in which the given pairs of name and value replace the old ones.
// Empty values are left out.
func WithQuery(path string, query url.Values, pairs ...string) string {
	next := url.Values{}
	for name := range query {
		next.Set(name, query.Get(name))
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		next.Set(pairs[i], pairs[i+1])
	}
	for name := range next {
		if next.Get(name) == "" {
			next.Del(name)
		}
	}
	if len(next) == 0 {
		return path
	}
	return path + "?" + next.Encode()
}
