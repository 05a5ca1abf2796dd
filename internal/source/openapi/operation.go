package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/source/httpcall"
)

// The places to which an argument can go. The first four are OpenAPI's own words.
const (
	inPath   = "path"
	inQuery  = "query"
	inHeader = "header"
	inCookie = "cookie"
	inField  = "field" // a top-level field of the body
	inBody   = "body"  // the whole body
)

// input is one argument of an operation, and how it is written into the request.
type input struct {
	argument, name, place string

	style   string
	explode bool

	// mediaType is set for a value that is written whole, as that type, instead of in a style.
	mediaType string

	// file marks an upload, and many a list of them.
	file, many bool

	required    bool
	description string
	schema      *node
}

// operation is what is needed to turn arguments into a request.
type operation struct {
	method, path string
	fixedQuery   string
	accept       string
	inputs       []*input
	body         *body

	// takesMore says that arguments which are not declared are further fields of the body.
	takesMore bool

	// neededTogether lists the required fields of a body that may itself be left out.
	neededTogether []string
}

var pathVariable = regexp.MustCompile(`\{[^{}/]+\}`)

// readOperation reads one method of a path. A parameter that the spec supplies is not an argument.
func (d *document) readOperation(spec *Spec, method, path string, item, n *node) (*operation, error) {
	// Some documents tell operations on one path apart by a fragment, or put a fixed query in the path.
	path, _, _ = strings.Cut(path, "#")
	op := &operation{method: method, accept: d.accept(n)}
	op.path, op.fixedQuery, _ = strings.Cut("/"+strings.TrimPrefix(path, "/"), "?")
	if strings.Contains(op.fixedQuery, "{") {
		op.fixedQuery = ""
	}

	parameters, err := d.parameters(item, n)
	if err != nil {
		return nil, err
	}
	for _, variable := range pathVariable.FindAllString(op.path, -1) {
		name := variable[1 : len(variable)-1]
		if op.input(inPath, name) != nil {
			continue
		}
		in := &input{name: name, place: inPath, style: "simple"}
		if i := slices.IndexFunc(parameters, func(p *node) bool { return p.get("in").str() == inPath && p.get("name").str() == name }); i >= 0 {
			in = d.readParameter(parameters[i])
		}
		in.required = true
		op.inputs = append(op.inputs, in)
	}
	for _, p := range parameters {
		if in := d.readParameter(p); slices.Contains([]string{inQuery, inHeader, inCookie}, in.place) && !spec.supplies(in) {
			op.inputs = append(op.inputs, in)
		}
	}

	if op.body, err = d.readBody(n, parameters); err != nil {
		return nil, err
	}
	op.nameArguments()
	return op, nil
}

func (op *operation) input(place, name string) *input {
	for _, in := range op.inputs {
		if in.place == place && in.name == name {
			return in
		}
	}
	return nil
}

const maxParameters = 2000

// parameters returns the path's parameters and the operation's, which override them.
func (d *document) parameters(item, operation *node) ([]*node, error) {
	all := slices.Concat(item.get("parameters").list(), operation.get("parameters").list())
	if len(all) > maxParameters {
		return nil, fmt.Errorf("it has over %d parameters", maxParameters)
	}
	var list []*node
	index := map[[2]string]int{}
	for _, p := range all {
		p, err := d.deref(p)
		if err != nil {
			return nil, err
		}
		key := [2]string{p.get("in").str(), p.get("name").str()}
		if key[0] == "" || (key[1] == "" && key[0] != inBody) {
			return nil, errors.New("a parameter has no name, or does not say where it goes")
		}
		if key[0] == inHeader {
			key[1] = strings.ToLower(key[1])
		}
		if i, seen := index[key]; seen {
			list[i] = p
			continue
		}
		index[key] = len(list)
		list = append(list, p)
	}
	return list, nil
}

// collectionStyles maps Swagger's collectionFormat to the style that took its place.
var collectionStyles = map[string]string{"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}

func (d *document) readParameter(p *node) *input {
	in := &input{
		name: p.get("name").str(), place: p.get("in").str(),
		required: p.get("required").isTrue(), description: p.get("description").str(),
		// Swagger puts the schema's keywords on the parameter itself.
		schema: cmp.Or(p.get("schema"), p),
	}
	for mediaType, content := range p.get("content").members() {
		in.mediaType, in.schema = mediaType, content.get("schema")
	}
	d.readStyle(in, p)
	return in
}

func (d *document) readStyle(in *input, n *node) {
	in.style = "form"
	if in.place == inPath || in.place == inHeader {
		in.style = "simple"
	}
	if d.swagger {
		format := n.get("collectionFormat").str()
		in.style, in.explode = cmp.Or(collectionStyles[format], in.style), format == "multi"
		return
	}
	in.style = cmp.Or(n.get("style").str(), in.style)
	if in.explode = in.style == "form"; n.get("explode") != nil {
		in.explode = n.get("explode").isTrue()
	}
}

// supplies reports whether a parameter is the configuration's or the transport's to set, and so not a caller's.
func (s *Spec) supplies(in *input) bool {
	if s.Credential != nil && s.Credential.APIKey != nil {
		if key := s.Credential.APIKey; cmp.Or(key.In, inHeader) == in.place && strings.EqualFold(key.Name, in.name) {
			return true
		}
	}
	if in.place != inHeader {
		return false
	}
	for name := range s.Headers {
		if strings.EqualFold(name, in.name) {
			return true
		}
	}
	return !httpcall.Settable(in.name) ||
		slices.Contains([]string{"Accept", "Authorization", "Content-Type"}, http.CanonicalHeaderKey(in.name))
}

// nameArguments gives each input a name of its own. Names that differ only in letter case clash, as they do for policy.
func (op *operation) nameArguments() {
	taken := map[string]bool{}
	for _, in := range op.inputs {
		taken[strings.ToLower(in.name)] = true
	}
	flat := op.body != nil && op.body.isObject &&
		!slices.ContainsFunc(op.body.fields, func(f *input) bool { return taken[strings.ToLower(f.name)] })

	var fromBody []*input
	if flat {
		fromBody = op.flatten()
	} else if op.body != nil {
		fromBody = []*input{op.body.whole}
	}
	clear(taken)
	for _, in := range fromBody {
		in.argument, taken[strings.ToLower(in.name)] = in.name, true
	}
	for _, in := range op.inputs {
		for in.argument = in.name; taken[strings.ToLower(in.argument)]; {
			in.argument = in.place + "_" + in.argument
		}
		taken[strings.ToLower(in.argument)] = true
	}
	op.inputs = append(op.inputs, fromBody...)
}

func (op *operation) flatten() []*input {
	op.takesMore = !op.body.closed
	for _, field := range op.body.fields {
		if field.required && !op.body.whole.required {
			field.required = false
			op.neededTogether = append(op.neededTogether, field.name)
		}
	}
	return op.body.fields
}

// accept returns the Accept header: JSON where the operation offers it, and anything else after that.
func (d *document) accept(operation *node) string {
	offered := cmp.Or(operation.get("produces"), d.root.get("produces")).strs()
	for status, response := range operation.get("responses").members() {
		if response, _ := d.deref(response); strings.HasPrefix(status, "2") && response.get("content") != nil {
			offered = append(offered, response.get("content").keys...)
		}
	}
	if i := slices.IndexFunc(offered, isJSON); i >= 0 && !slices.Contains(offered, jsonType) {
		return concrete(offered[i]) + ", */*;q=0.5"
	}
	return jsonType + ", */*;q=0.5"
}
