package openapi

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
)

const maxDescription = 4000

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace"}

// Source is an API whose document is read at first use.
type Source struct {
	net  *netguard.Client
	load func() (*api, error)
}

type api struct {
	base       string
	client     *httpcall.Client
	tools      []source.Tool
	operations map[string]*operation
}

// Open returns the source that a spec describes.
func Open(spec Spec, opts source.Options) *Source {
	net := netguard.New(netguard.Options{AllowPrivate: opts.AllowPrivate})
	return &Source{net: net, load: sync.OnceValues(func() (*api, error) { return importAPI(&spec, net) })}
}

// Tools returns one tool for each operation, in the document's order.
func (s *Source) Tools(context.Context) ([]source.Tool, error) {
	a, err := s.load()
	if err != nil {
		return nil, err
	}
	return slices.Clone(a.tools), nil
}

// Call sends the operation's request.
func (s *Source) Call(ctx context.Context, call *source.Request) (source.Result, error) {
	a, err := s.load()
	if err != nil {
		return source.Result{}, httpcall.NotSent("%s", err)
	}
	// Policy judged the tool as it was listed. A newer document may give its name to another operation.
	op := a.operations[call.Tool.Name]
	if op == nil || op.method != call.Tool.Method || op.path != call.Tool.Path {
		return source.Result{}, httpcall.NotSent("the operation has changed in the document, and an admin has yet to accept that")
	}
	req, err := op.request(a.base, call.Arguments)
	if err != nil {
		return source.Result{}, err
	}
	req.UserCredential = call.Credential
	return a.client.Call(ctx, req)
}

// Close drops idle connections.
func (s *Source) Close() error {
	s.net.Close()
	return nil
}

// entry is one method of one path.
type entry struct {
	method, path string
	item, node   *node
	err          error
}

func (d *document) entries() []entry {
	var entries []entry
	for path, item := range d.root.get("paths").members() {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		item, err := d.deref(item)
		if err != nil {
			entries = append(entries, entry{path: path, err: err})
		}
		for method, n := range item.members() {
			if slices.Contains(methods, strings.ToLower(method)) && n.is('{') {
				entries = append(entries, entry{method: strings.ToUpper(method), path: path, item: item, node: n})
			}
		}
	}
	return entries
}

func importAPI(spec *Spec, net *netguard.Client) (*api, error) {
	doc, spec, err := spec.resolve()
	if err != nil {
		return nil, err
	}
	base, err := url.Parse(spec.URL)
	if err != nil {
		return nil, err
	}
	a := &api{base: base.String(), operations: map[string]*operation{}}
	if a.client, err = httpcall.New(net, spec.settings()); err != nil {
		return nil, err
	}

	entries := doc.entries()
	schemas := newSchemaWriter(doc, len(entries))
	for i, name := range toolNames(entries) {
		e := entries[i]
		tool := source.Tool{
			Name: name, Description: e.describe(), Method: e.method, Path: e.path,
			Behaviour: httpcall.Behaviour(e.method), InputSchema: []byte(`{"type":"object"}`),
		}
		tool.Annotations = toolkit.Annotations(tool.Behaviour)
		if err := a.add(&tool, e, doc, spec, schemas); err != nil {
			tool.Problem = "The operation cannot be served: " + err.Error() + "."
		}
		a.tools = append(a.tools, tool)
	}
	return a, nil
}

func (a *api) add(tool *source.Tool, e entry, doc *document, spec *Spec, schemas *schemaWriter) error {
	if e.err != nil {
		return e.err
	}
	op, err := doc.readOperation(spec, e.method, e.path, e.item, e.node)
	if err != nil {
		return err
	}
	schema, err := schemas.inputSchema(op)
	if err != nil {
		return err
	}
	op.forgetSchemas()
	tool.InputSchema, tool.Path, a.operations[tool.Name] = schema, op.path, op
	return nil
}

// forgetSchemas lets go of the document, which is many times the size of what a call needs.
func (op *operation) forgetSchemas() {
	inputs := op.inputs
	if op.body != nil {
		inputs = slices.Concat(inputs, op.body.fields, []*input{op.body.whole})
	}
	for _, in := range inputs {
		in.schema = nil
	}
}

var nonWord = regexp.MustCompile(`[^A-Za-z0-9]+`)

func (e entry) route() string {
	return strings.Trim(nonWord.ReplaceAllString(strings.ToLower(e.method)+" "+e.path, "_"), "_")
}

// toolNames names each operation by its operationId, else by its method and path.
// Operations that share an id all get their route added, so that none changes meaning when they are reordered.
func toolNames(entries []entry) []string {
	names, uses := make([]string, len(entries)), map[string]int{}
	for i, e := range entries {
		names[i] = cmp.Or(strings.TrimSpace(e.node.get("operationId").str()), e.route())
		uses[names[i]]++
	}
	taken := map[string]int{}
	for i, e := range entries {
		name := names[i]
		if uses[name] > 1 && name != e.route() {
			name += "_" + e.route()
		}
		for stem := name; taken[name] > 0; name = fmt.Sprintf("%s_%d", stem, taken[stem]) {
			taken[stem]++
		}
		names[i], taken[name] = name, 1
	}
	return names
}

func (e entry) describe() string {
	summary, description := e.node.get("summary").str(), e.node.get("description").str()
	if strings.HasPrefix(description, summary) {
		summary = ""
	}
	text := cmp.Or(joinText(summary, description), e.method+" "+e.path)
	if e.node.get("deprecated").isTrue() {
		text = "Deprecated. " + text
	}
	if len(text) > maxDescription {
		text = strings.ToValidUTF8(text[:maxDescription], "") + "…"
	}
	return text
}

func joinText(a, b string) string {
	return strings.TrimSpace(strings.TrimSpace(a) + "\n\n" + strings.TrimSpace(b))
}
