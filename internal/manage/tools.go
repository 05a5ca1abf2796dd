package manage

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
)

// maxProbes is how many sources are asked for their tools at once.
const maxProbes = 8

// outside remembers what one change has learnt from the network, so that planning it again asks nothing twice.
type outside struct {
	private  map[string]bool
	listings map[string]*listing
}

// listing is a source's answer when asked for its tools.
type listing struct {
	tools []source.Tool
	err   error
}

func (o *outside) isPrivate(ctx context.Context, url string) bool {
	if o.private == nil {
		o.private = map[string]bool{}
	}
	private, known := o.private[url]
	if !known {
		private = netguard.IsPrivateURL(ctx, url)
		o.private[url] = private
	}
	return private
}

// list returns a listing that is complete once the group has been waited for.
func (o *outside) list(ctx context.Context, group *errgroup.Group, src *config.Source, allowPrivate bool) *listing {
	if o.listings == nil {
		o.listings = map[string]*listing{}
	}
	key := fmt.Sprintf("%x %t", src.Fingerprint(), allowPrivate)
	if o.listings[key] == nil {
		l := new(listing)
		o.listings[key] = l
		group.Go(func() error {
			l.tools, l.err = catalog.Probe(ctx, src.Spec, allowPrivate)
			return nil
		})
	}
	return o.listings[key]
}

// listTools asks the plan's sources that are new, changed or never yet reached for their tools.
// A source that was not read whole is not asked, because half a command is another command.
func (p *plan) listTools(ctx context.Context, outside *outside) {
	unread := p.file != nil && len(p.file.Problems) > 0 || slices.ContainsFunc(p.problems, func(p config.Problem) bool { return !p.Warning })
	var group errgroup.Group
	group.SetLimit(maxProbes)
	for _, e := range p.edits {
		src, ok := e.doc.(*config.Source)
		if _, listed := p.after.Tools[e.ref.Name]; !ok || e.implied || listed && !e.changes(config.SpecFields...) {
			continue
		}
		delete(p.after.Tools, src.Name)
		if !unread && src.Validate() == nil {
			item := Item{Vouched: e.vouched}
			e.listing = outside.list(ctx, &group, src, item.MayReachPrivate(src.Spec.URLs()...))
		}
	}
	_ = group.Wait()
	for _, e := range p.edits {
		if e.listing != nil {
			p.takeListing(e, e.doc.(*config.Source))
		}
	}
}

func (p *plan) takeListing(e *edit, src *config.Source) {
	if err := e.listing.err; err != nil {
		e.listing = nil
		if src.MCP == nil {
			// Its tools come from the configuration itself, so waiting mends nothing.
			p.problems = append(p.problems, config.Problem{Ref: e.ref, Field: src.Kind(), Message: err.Error()})
			return
		}
		p.warn(e.ref, "mcp", "its tools cannot be listed, so rules were not checked against them; Holdpoint keeps trying: %v", err)
		return
	}
	tools := []*source.Tool{}
	for _, tool := range e.listing.tools {
		if tools = append(tools, &tool); tool.Problem != "" {
			p.warn(e.ref, src.Kind(), "the tool %q is not served: %s", tool.Name, tool.Problem)
		}
	}
	p.after.Tools[src.Name] = tools
}
