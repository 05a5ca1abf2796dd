package catalog

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const testTimeout = 20 * time.Second

// Health is whether a source answers, in brief.
type Health struct {
	Status       string     `json:"status" enum:"ok,failing,unchecked"`
	Error        string     `json:"error,omitempty"`
	CheckedAt    *time.Time `json:"checked_at,omitempty"`
	FailingSince *time.Time `json:"failing_since,omitempty"`
	Tools        int        `json:"tools" doc:"How many tools are served."`
	Flagged      int        `json:"flagged" doc:"How many are listed but cannot be served."`
	Changes      int        `json:"changes" doc:"How many changes wait for an admin."`
}

// Tool is a tool as it is served: as pinned, and with the behaviour that policy uses.
type Tool struct {
	source.Tool
	Tier policy.Tier `json:"tier,omitempty"`
}

// Status is all that the catalog knows of a source. Its lists are shared, and must not be changed.
type Status struct {
	Health Health

	// Tools has those that are served, then those that have a Problem.
	Tools []Tool

	// Changes is how the source's list differs from the pinned one. Accept takes the Revision that was looked at.
	Changes  []Change
	Revision int32
}

// find returns a source that the person owns or administers.
func (c *Catalog) find(by *identity.Person, scope identity.Scope, name string) (*snapshot.Source, error) {
	src := c.source(by.Workspace, name)
	switch {
	case !by.Can(scope):
		return nil, identity.ErrScope(scope)
	case src == nil:
		return nil, fault.New(fault.NotFound, "source_not_found", "There is no such source.")
	case !by.Manages(src.Doc.Owner):
		return nil, fault.New(fault.Forbidden, "admin_required", "Only the source's owner or an admin may do this.")
	}
	return src, nil
}

// Status returns a source's health, tools and changes, to its owner or an admin.
func (c *Catalog) Status(ctx context.Context, by *identity.Person, name string) (*Status, error) {
	src, err := c.find(by, identity.Read, name)
	if err != nil {
		return nil, err
	}
	s, err := c.survey(ctx, by.Workspace, src)
	if err != nil {
		return nil, err
	}
	last, err := c.store.SourceHealth(ctx, src.ID)
	if errors.Is(err, store.ErrNotFound) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	s.Health.Status, s.Health.Error, s.Health.CheckedAt, s.Health.FailingSince = "ok", last.Error, &last.CheckedAt, last.FailingSince
	if last.Error != "" {
		s.Health.Status = "failing"
	}
	return s, nil
}

// Test lists a source now. For an OpenAPI source, whose list needs no connection, it also tries the address.
func (c *Catalog) Test(ctx context.Context, by *identity.Person, name string) (*Health, error) {
	src, err := c.find(by, identity.Manage, name)
	if err != nil {
		return nil, err
	}
	err = c.refresh(ctx, by.Workspace, name, testTimeout)
	if _, its := errors.AsType[*unlisted](err); err != nil && !its && !errors.Is(err, errOvertaken) {
		return nil, err
	}
	status, err := c.Status(ctx, by, name)
	if err != nil {
		return nil, err
	}
	if urls := src.Doc.Spec.URLs(); src.Doc.OpenAPI != nil && len(urls) > 0 {
		if err := reach(ctx, urls[0], src.MayReachPrivate(urls...)); err != nil {
			status.Health.Status, status.Health.Error = "failing", err.Error()
		}
	}
	return &status.Health, nil
}

// reach sends a HEAD without credentials. Any answer will do.
func reach(ctx context.Context, address string, allowPrivate bool) error {
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	req, err := netguard.NewRequest(ctx, http.MethodHead, address, nil)
	if err != nil {
		return err
	}
	req.Close = true
	resp, err := netguard.New(netguard.Options{AllowPrivate: allowPrivate}).Do(req)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

// Accept pins the named tools, or all of them when none is named, as the source listed them at revision.
func (c *Catalog) Accept(ctx context.Context, by *identity.Person, name string, revision int32, tools []string) error {
	src, err := c.find(by, identity.Manage, name)
	if err != nil {
		return err
	}
	if !by.Role.IsAdmin() {
		return fault.New(fault.Forbidden, "admin_required", "Only an admin may accept a change to a source's tools.")
	}
	return c.cache.Change(ctx, by.Workspace, func(q *store.Queries) error {
		l, err := loadLists(ctx, q, src.ID)
		if err != nil {
			return err
		}
		if l.revision != revision {
			return fault.New(fault.Conflict, "tools_changed", "The source's tools have changed again. Look at the changes once more.")
		}
		changes := diff(l.pinned, l.listed)
		for _, tool := range tools {
			if !slices.ContainsFunc(changes, func(c Change) bool { return c.Tool == tool }) {
				return fault.New(fault.Invalid, "no_such_change", "No change to the tool %.100q waits to be accepted.", tool)
			}
		}
		changes = slices.DeleteFunc(changes, func(c Change) bool { return len(tools) > 0 && !slices.Contains(tools, c.Tool) })
		if len(changes) == 0 {
			return nil
		}
		l.pinned = apply(l.pinned, changes)
		if err := l.save(ctx, q, src.ID); err != nil {
			return err
		}
		return authorOf(by).journal(ctx, q, name, changes, func(Change) string { return "tool_accepted" })
	})
}

func apply(tools []source.Tool, changes []Change) []source.Tool {
	index := byName(tools)
	for _, change := range changes {
		index[change.Tool] = change.After
	}
	var applied []source.Tool
	for _, name := range slices.Sorted(maps.Keys(index)) {
		if index[name] != nil {
			applied = append(applied, *index[name])
		}
	}
	return applied
}
