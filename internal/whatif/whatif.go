// Package whatif asks the admission decision about calls that are not being made: cases in a file, one call to
// explain, or recorded calls under a candidate configuration.
//
// It calls no tool and no webhook, counts no rate and writes nothing. It never returns a recorded call's arguments.
package whatif

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Service explains and replays calls in a running Holdpoint. It is safe for concurrent use.
type Service struct {
	store     *store.Store
	snapshots *snapshot.Cache
	journal   *journal.Writer
	manage    *manage.Service
	unpack    Unpack
}

// Unpack returns the arguments in a stored call's request, whose form is the gate's own.
type Unpack func(request []byte) (jsontext.Value, error)

// New returns the service.
func New(s *store.Store, snapshots *snapshot.Cache, j *journal.Writer, m *manage.Service, unpack Unpack) *Service {
	return &Service{store: s, snapshots: snapshots, journal: j, manage: m, unpack: unpack}
}

// Candidate is a change that has not been saved. At most one field is set.
type Candidate struct {
	File  *config.Input `json:"file,omitzero" doc:"A configuration file, as apply would merge it. Takes the manage scope."`
	Draft *Draft        `json:"draft,omitzero" doc:"The rules of one source or server, in place of its own."`
}

// Draft is a list of rules that is being edited.
type Draft struct {
	Kind  config.Kind   `json:"kind" enum:"source,server"`
	Name  string        `json:"name"`
	Rules []policy.Rule `json:"rules"`
}

// current returns the person's workspace with every change that has been committed.
func (s *Service) current(ctx context.Context, by *identity.Person) (*snapshot.Workspace, error) {
	if err := s.snapshots.Refresh(ctx); err != nil {
		return nil, err
	}
	live := s.snapshots.Workspace(by.Workspace)
	if live == nil {
		return nil, fault.New(fault.NotFound, "workspace_not_found", "There is no such workspace.")
	}
	return live, nil
}

// modelOf returns the workspace as the candidate would leave it, or as it is when the candidate is empty.
func (s *Service) modelOf(ctx context.Context, by *identity.Person, live *snapshot.Workspace, candidate Candidate) (*model, error) {
	switch {
	case candidate.File != nil && candidate.Draft != nil:
		return nil, invalid("Give a file or a draft, not both.")
	case candidate.File != nil:
		world, err := s.manage.Candidate(ctx, by, *candidate.File)
		if err != nil {
			return nil, err
		}
		return newModel(world, live), nil
	}
	world := live.World()
	if candidate.Draft != nil {
		if err := candidate.Draft.putInto(world, by); err != nil {
			return nil, err
		}
	}
	return newModel(world, live), nil
}

func (d *Draft) putInto(world *config.World, by *identity.Person) error {
	ref := config.Ref{Kind: d.Kind, Name: d.Name}
	doc := world.Docs[ref]
	switch {
	case config.RulesOf(doc) == nil:
		return notFound(string(d.Kind), d.Name)
	case !by.Manages(*config.OwnerOf(doc)):
		return fault.New(fault.Forbidden, "admin_required", "Only its owner or an admin may try rules on the %s.", ref)
	}
	draft := config.Clone(doc)
	*config.RulesOf(draft) = d.Rules
	if err := config.Check(draft); err != nil {
		return err
	}
	// The second copy keeps the stored credentials out of the caller's rules.
	draft = config.Clone(draft)
	world.Docs[ref] = draft
	delete(world.Compiled, ref)
	problems := config.KeepSecrets(draft, doc)
	var details []fault.Detail
	for _, problem := range append(problems, world.Validate(ref)...) {
		if !problem.Warning {
			details = append(details, fault.Detail{Field: problem.Field, Message: problem.Message})
		}
	}
	if len(details) > 0 {
		return config.Invalid(details)
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid", format, args...)
}

func notFound(kind, name string) error {
	return fault.New(fault.NotFound, "not_found", "There is no %.20s %.200q.", kind, name)
}
