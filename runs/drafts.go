package runs

import (
	"context"
	"errors"
	"slices"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	// EditorPath is the page on which a person writes a workflow, or reviews a draft.
	EditorPath = "/workflow-editor"

	maxDrafts = 50
)

var errNoDraft = fault.New(fault.NotFound, "draft_not_found", "You have no such draft. The agent may have replaced it with a newer one.")

// Draft implements builtin.Drafter. The definition is checked as if the agent's user were saving it.
func (s *Service) Draft(ctx context.Context, who source.Caller, definition string) (string, error) {
	caller := s.Policy.CallerByID(who.Workspace, who.KeyID)
	if caller == nil {
		return "", snapshot.ErrBadKey
	}
	doc := new(config.Workflow)
	if err := config.Unmarshal("", definition, doc); err != nil {
		return "", err
	}
	if caller.Server(doc.Server) == nil {
		return "", fault.New(fault.Invalid, "server_not_found", "server: this key reaches no server %.100q", doc.Server)
	}
	// A draft runs as nobody else, and starts nothing by itself, unless the person who publishes it writes that in.
	if doc.Owner != "" || doc.Schedule != nil || doc.AsTool {
		return "", fault.New(fault.Invalid, "invalid_configuration", "A draft cannot set owner, schedule or as_tool. Whoever publishes it can.")
	}
	if _, err := s.Manage.Check(ctx, caller.User.Person(policy.ChannelAPI, identity.Manage), doc, manage.AnyRevision); err != nil {
		return "", err
	}
	drafts, err := s.Store.Drafts(ctx, who.UserID)
	if err != nil {
		return "", err
	}
	if len(drafts) >= maxDrafts && !slices.ContainsFunc(drafts, func(d *store.Draft) bool { return d.Name == doc.Name }) {
		return "", fault.New(fault.TooMany, "too_many", "Your user already has %d drafts to review.", maxDrafts)
	}
	draft := &store.Draft{ID: id.New("draft"), Workspace: who.Workspace, UserID: who.UserID, Agent: who.Agent, Name: doc.Name}
	return s.PublicURL + EditorPath + "?draft=" + draft.ID, s.Store.PutDraft(ctx, draft, config.JSON(doc))
}

// ReadDraft returns one of the person's own drafts.
func (s *Service) ReadDraft(ctx context.Context, by *identity.Person, draftID string) (*config.Workflow, error) {
	data, err := s.Store.DraftDefinition(ctx, by.UserID, draftID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, errNoDraft
	} else if err != nil {
		return nil, err
	}
	return decodeWorkflow(data)
}
