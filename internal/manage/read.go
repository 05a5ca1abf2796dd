package manage

import (
	"context"
	"slices"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

// Item is a stored thing without its credentials. Its Doc is the caller's own copy; config.As gives it its type.
type Item = config.Item[config.Doc]

// Get returns one thing. A member gets all of their own user, sources and servers, and of agents and of the
// servers that admit them, with those servers' sources, only what it takes to connect.
func (s *Service) Get(ctx context.Context, by *identity.Person, ref config.Ref) (*Item, error) {
	w, by, err := s.current(ctx, by, identity.Read)
	if err != nil {
		return nil, err
	}
	item := w.Items[ref]
	if item == nil && ref == config.Settings {
		item = &Item{Doc: new(config.Workspace)}
	}
	if item != nil {
		if shown := show(w, by, item); shown != nil {
			return shown, nil
		}
	} else if by.Role.IsAdmin() || ref.Kind != config.KindUser {
		return nil, notFound(ref)
	}
	return nil, notYours(ref)
}

// List returns the things of a kind that Get would return, by name.
func (s *Service) List(ctx context.Context, by *identity.Person, kind config.Kind) ([]*Item, error) {
	w, by, err := s.current(ctx, by, identity.Read)
	if err != nil {
		return nil, err
	}
	var items []*Item
	for _, ref := range w.Items.World().Refs() {
		if ref.Kind != kind {
			continue
		}
		if shown := show(w, by, w.Items[ref]); shown != nil {
			items = append(items, shown)
		}
	}
	return items, nil
}

// Warnings returns what the validator says of a stored thing now, such as that its holds have nowhere to send.
// What would be an error on save is among them, because a source's tools can change after it.
func (s *Service) Warnings(ctx context.Context, by *identity.Person, ref config.Ref) ([]fault.Detail, error) {
	w, _, err := s.managed(ctx, by, ref)
	if err != nil {
		return nil, err
	}
	var details []fault.Detail
	for _, problem := range s.reviewOf(w).problemsOf(ref) {
		details = append(details, fault.Detail{Field: problem.Field, Message: problem.Message})
	}
	return append(details, s.failing(ctx, w.Name, ref)...), nil
}

// NowhereToSend reports whether a source or a server can hold a call that nobody would be told about.
func (s *Service) NowhereToSend(workspace string, ref config.Ref) bool {
	w := s.snapshots.Workspace(workspace)
	return w != nil && s.reviewOf(w).world.NowhereToSend(ref)
}

// managed returns a stored thing, credentials included, if the person manages it. Unsaved settings are nil.
func (s *Service) managed(ctx context.Context, by *identity.Person, ref config.Ref) (*snapshot.Workspace, *Item, error) {
	w, by, err := s.current(ctx, by, identity.Read)
	if err != nil {
		return nil, nil, err
	}
	p := plan{by: by, stored: w.Items, before: s.reviewOf(w).world}
	item, err := p.existing(ref)
	return w, item, err
}

// show returns what the person may see of an item, or nil.
func show(w *snapshot.Workspace, by *identity.Person, item *Item) *Item {
	if manages(by, item.Doc) || item.ID != "" && item.ID == by.UserID {
		shown := *item
		shown.Doc, shown.Vouched = config.Hide(item.Doc), nil
		return &shown
	}
	user := w.UsersByID[by.UserID]
	admitted := func(server *snapshot.Server) bool { return user != nil && server.Policy.Admits(user.Policy) }
	shown := &Item{ID: item.ID, Revision: item.Revision, UpdatedAt: item.UpdatedAt}
	switch doc := item.Doc.(type) {
	case *config.Agent:
		shown.Doc = &config.Agent{Name: doc.Name, Level: doc.Level, Frozen: doc.Frozen}
	case *config.Server:
		if admitted(w.Servers[doc.Name]) {
			shown.Doc = &config.Server{Name: doc.Name, Owner: doc.Owner, Sources: slices.Clone(doc.Sources), Agent: doc.Agent}
		}
	case *config.Workflow:
		// Whoever may start it may read what would be done in their name.
		if server := w.Servers[doc.Server]; server != nil && admitted(server) {
			if doc = config.Clone(doc); doc.Schedule != nil {
				doc.Schedule.Input = nil
			}
			shown.Doc = doc
		}
	case *config.Source:
		for _, server := range w.Servers {
			if admitted(server) && slices.Contains(server.Doc.Sources, doc.Name) {
				shown.Doc = &config.Source{Name: doc.Name, Owner: doc.Owner, Auth: config.Auth{PerUser: doc.Auth.PerUser}}
			}
		}
	}
	if shown.Doc == nil {
		return nil
	}
	return shown
}
