package admin_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin  = "admin@example.com"
	second = "security@example.com"
	member = "support@example.com"

	people = `users: [{email: admin@example.com, role: owner}, {email: security@example.com, role: admin}, {email: support@example.com}]
`
)

var billingTools = []mcptest.Tool{
	{Name: "list_invoices", Description: "Lists a customer's invoices, newest first.", Annotations: mcptest.Read},
	{Name: "create_refund", Description: "Refunds part or all of an order.", Annotations: mcptest.Write,
		InputSchema: `{"type":"object","properties":{"amount":{"type":"number"},"currency":{"type":"string"},"reason":{"type":"string"}}}`},
	{Name: "close_account", Description: "Closes an account for good."},
}

type world struct {
	*servicetest.Holdpoint
	upstream *mcptest.Server
	t        *testing.T
}

// start runs a Holdpoint with the source billing, which has the rules, on the server main.
func start(t *testing.T, rules string, tools ...mcptest.Tool) *world {
	t.Parallel()
	if tools == nil {
		tools = billingTools
	}
	upstream := mcptest.New(t, tools...)
	return &world{t: t, upstream: upstream, Holdpoint: servicetest.Start(t, people+fmt.Sprintf(`
agents: [{name: helpdesk, level: full}]
sources: [{name: billing, mcp: {url: %q, headers: {Authorization: Bearer upstream-credential}}, rules: [%s]}]
servers: [{name: main, sources: [billing], agent: helpdesk}]`, upstream.URL, rules))}
}

func (w *world) open(user, path string) *portaltest.Browser {
	b := portaltest.Open(w.t, w.Holdpoint, user)
	b.Go(path)
	return b
}

func (w *world) source(name string) *config.Source {
	return w.Policy.Workspace("default").Sources[name].Doc
}

func (w *world) ruleNames() (names []string) {
	for _, rule := range w.source("billing").Rules {
		names = append(names, rule.Name)
	}
	return names
}

// page is a reply, with the form that a browser would post from it.
type page struct {
	*servicetest.Response
	client *servicetest.Client
	path   string
	t      testing.TB
}

func get(t testing.TB, as *servicetest.Client, path string) *page {
	t.Helper()
	return &page{as.Get(path).Want(http.StatusOK), as, path, t}
}

// submit posts the page's main form, with the pairs of name and value in place of its own.
func (p *page) submit(pairs ...string) *page {
	p.t.Helper()
	values := p.form()
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	var all []string
	for name, list := range values {
		for _, value := range list {
			all = append(all, name, value)
		}
	}
	return &page{p.client.Submit(p.path, all...), p.client, p.path, p.t}
}

func (p *page) saved() { p.t.Helper(); p.Want(http.StatusSeeOther) }

func (p *page) says(texts ...string) *page {
	p.t.Helper()
	for _, text := range texts {
		require.Contains(p.t, html.UnescapeString(p.Body), text)
	}
	return p
}

func (p *page) form() url.Values {
	root, err := html.Parse(strings.NewReader(p.Body))
	require.NoError(p.t, err)
	values := url.Values{}
	for form := range root.Descendants() {
		if form.Data != "form" || !strings.Contains(attribute(form, "class"), "stack") || attribute(form.Parent, "role") == "dialog" {
			continue
		}
		for n := range form.Descendants() {
			switch name, kind := attribute(n, "name"), attribute(n, "type"); {
			case n.Type != html.ElementNode:
			case n.Data == "textarea" && n.FirstChild != nil:
				values.Add(name, n.FirstChild.Data)
			case n.Data == "option" && n.Parent.Data == "select" && (has(n, "selected") || !values.Has(attribute(n.Parent, "name"))):
				values.Set(attribute(n.Parent, "name"), attribute(n, "value"))
			case n.Data == "input" && kind != "file" && (kind != "checkbox" || has(n, "checked")):
				values.Add(name, attribute(n, "value"))
			}
		}
	}
	return values
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val + map[bool]string{true: "on"}[name == "checked" || name == "selected"]
		}
	}
	return ""
}

func has(n *html.Node, flag string) bool { return attribute(n, flag) != "" }
