package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	// listTimeout keeps one source that hangs from holding up the lists of the others.
	listTimeout = 10 * time.Second

	// maxListed is how many bytes of one list are taken from one source.
	maxListed = 8 << 20

	codeResourceNotFound = -32002
)

// listMembers names the member of each list's result that has its entries.
var listMembers = map[string]string{
	"resources/list": "resources", "resources/templates/list": "resourceTemplates", "prompts/list": "prompts",
}

// libraries returns the server's sources to which the caller may send a method.
// To a server's selection, as to keys and denylists, the method is the name of a read tool.
func (r *request) libraries(method string) (sources []*snapshot.Source) {
	tool := &policy.Tool{Name: method, Behaviour: policy.BehaviourRead, Tier: policy.TierRead}
	for _, src := range r.server.Sources {
		if r.serves(src, method) && r.caller.Reaches(r.server, src, tool) {
			sources = append(sources, src)
		}
	}
	return sources
}

func (r *request) serves(src *snapshot.Source, method string) bool {
	_, isLibrary := src.Conn.(source.Library)
	return isLibrary && r.server.Doc.Selects(src.Doc.Name, method)
}

// shelf is one source's part of a list.
type shelf struct {
	source  *snapshot.Source
	entries []mcpwire.Object
}

// gather reads a whole list from every source at once. A source that fails gives what it has given.
func (d *door) gather(r *request, method string) []shelf {
	ctx, cancel := context.WithTimeout(r.http.Request.Context(), listTimeout)
	defer cancel()

	sources := r.libraries(method)
	shelves := make([]shelf, len(sources))
	var reading sync.WaitGroup
	for i, src := range sources {
		reading.Go(func() { shelves[i] = shelf{src, d.readList(ctx, r, src, method)} })
	}
	reading.Wait()
	return shelves
}

func (d *door) readList(ctx context.Context, r *request, src *snapshot.Source, method string) (entries []mcpwire.Object) {
	params, seen := mcpwire.Object{}, map[string]bool{}
	for size := 0; size < maxListed; {
		var (
			page mcpwire.Object
			more []mcpwire.Object
		)
		result, err := d.gate.Fetch(ctx, r.caller, r.server, src, method, mcpwire.JSON(params))
		if err != nil || json.Unmarshal(result, &page, mcpwire.Lenient) != nil || json.Unmarshal(page[listMembers[method]], &more, mcpwire.Lenient) != nil {
			break
		}
		entries, size = append(entries, more...), size+len(result)

		next := textOf(page["nextCursor"])
		if next == "" || seen[next] {
			break
		}
		params["cursor"], seen[next] = page["nextCursor"], true
	}
	return slices.DeleteFunc(entries, func(entry mcpwire.Object) bool { return textOf(entry["name"]) == "" })
}

// listLibrary joins the sources' lists into one page. Prompts are prefixed as tools are. Resources keep their
// URIs, because tools' results link to them.
func (d *door) listLibrary(r *request) (jsontext.Value, error) {
	if r.Params.Cursor != "" {
		return nil, errCursor
	}
	var all []mcpwire.Object
	for _, s := range d.gather(r, r.Method) {
		for _, entry := range s.entries {
			name, from := textOf(entry["name"]), s.source.Doc.Name
			if r.Method == "prompts/list" && (from != r.server.Doc.Unprefixed || strings.Contains(name, snapshot.Separator)) {
				entry["name"] = mcpwire.JSON(from + snapshot.Separator + name)
			}
			all = append(all, entry)
		}
	}
	return r.uncached(mcpwire.Object{listMembers[r.Method]: mcpwire.JSON(all)}), nil
}

// fetch passes a request about one resource or prompt to the source that has it.
func (d *door) fetch(r *request) (jsontext.Value, error) {
	var envelope struct {
		Params mcpwire.Object `json:"params"`
	}
	if json.Unmarshal(r.raw, &envelope, mcpwire.Lenient) != nil || envelope.Params == nil {
		return nil, refusal(mcpwire.CodeInvalidParams, "%s needs params.", r.Method)
	}
	params, subject := envelope.Params, envelope.Params
	completing := r.Method == "completion/complete"
	if completing {
		if subject = nil; json.Unmarshal(params["ref"], &subject) != nil || subject == nil {
			return nil, refusal(mcpwire.CodeInvalidParams, "%s needs a ref.", r.Method)
		}
	}

	var (
		src *snapshot.Source
		err error
	)
	if r.Method == "prompts/get" || (completing && textOf(subject["type"]) == "ref/prompt") {
		src, err = r.routePrompt(subject)
	} else {
		src, err = d.routeResource(r, textOf(subject["uri"]))
	}
	if err != nil {
		return nil, err
	}
	if completing {
		params["ref"] = mcpwire.JSON(subject)
	}

	result, err := d.gate.Fetch(r.http.Request.Context(), r.caller, r.server, src, r.Method, mcpwire.JSON(params))
	refused, _ := errors.AsType[*source.RPCError](err)
	switch {
	case completing && refused != nil && refused.Code == mcpwire.CodeMethodNotFound:
		return jsontext.Value(`{"completion":{"values":[]}}`), nil
	case err != nil:
		return nil, sourceFailure(src, err)
	case r.Method != "resources/read":
		return result, nil
	}
	var members mcpwire.Object
	if json.Unmarshal(result, &members, mcpwire.Lenient) != nil {
		return nil, refusal(mcpwire.CodeInternal, "Source %s did not answer with a resource.", src.Doc.Name)
	}
	return r.uncached(members), nil
}

// sourceFailure names the source in an error that is neither its own refusal nor the gate's.
func sourceFailure(src *snapshot.Source, err error) error {
	if _, refused := errors.AsType[*source.RPCError](err); refused || fault.KindOf(err) != 0 {
		return err
	}
	return refusal(mcpwire.CodeInternal, "Source %s did not answer.", src.Doc.Name)
}

// routePrompt returns the source of the prompt that subject names, and gives the prompt its real name there.
func (r *request) routePrompt(subject mcpwire.Object) (*snapshot.Source, error) {
	from, name, prefixed := strings.Cut(textOf(subject["name"]), snapshot.Separator)
	if !prefixed {
		from, name = r.server.Doc.Unprefixed, from
	}
	for _, src := range r.server.Sources {
		if src.Doc.Name == from && r.serves(src, r.Method) {
			subject["name"] = mcpwire.JSON(name)
			return src, nil
		}
	}
	return nil, refusal(mcpwire.CodeInvalidParams, "This server has no such prompt.")
}

// routeResource picks one source for a URI, and shows the URI to no other: the source that lists it, or else the one
// whose listed URIs or templates begin most like it, with at least its scheme.
func (d *door) routeResource(r *request, uri string) (*snapshot.Source, error) {
	serving := slices.DeleteFunc(slices.Clone(r.server.Sources), func(src *snapshot.Source) bool { return !r.serves(src, r.Method) })
	if len(serving) == 1 {
		return serving[0], nil
	}

	var best *snapshot.Source
	longest := strings.IndexByte(uri+":", ':')
	for _, method := range []string{"resources/list", "resources/templates/list"} {
		for _, s := range d.gather(r, method) {
			if !slices.Contains(serving, s.source) {
				continue
			}
			for _, entry := range s.entries {
				listed := textOf(entry["uri"]) + textOf(entry["uriTemplate"])
				if listed == uri {
					return s.source, nil
				}
				if n := sharedPrefix(listed, uri); n > longest {
					best, longest = s.source, n
				}
			}
		}
	}
	switch {
	case best != nil:
		return best, nil
	case r.sessionless():
		return nil, refusal(mcpwire.CodeInvalidParams, "This server has no such resource.")
	}
	return nil, refusal(codeResourceNotFound, "This server has no such resource.")
}

func sharedPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// textOf returns the text of a JSON string, and nothing for any other value.
func textOf(value jsontext.Value) (text string) {
	_ = json.Unmarshal(value, &text, mcpwire.Lenient)
	return text
}
