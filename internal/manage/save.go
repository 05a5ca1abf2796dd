package manage

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

// What a change may expect of a thing, beside the revision that its author last read.
const (
	// Absent expects that the thing does not exist yet.
	Absent int32 = 0

	// AnyRevision expects nothing.
	AnyRevision int32 = -1
)

// Save stores a whole document in place of the one at revision. A credential given as config.Kept keeps its value.
// An owner that is left out stays, and so does a freeze: only SetFrozen lifts one.
func (s *Service) Save(ctx context.Context, by *identity.Person, doc config.Doc, revision int32) (*Result, error) {
	return s.change(ctx, by, func(p *plan) error { return p.replace(doc, revision) })
}

// Check returns what Save would, and writes nothing.
func (s *Service) Check(ctx context.Context, by *identity.Person, doc config.Doc, revision int32) (*Result, error) {
	p, err := s.plan(ctx, by, new(outside), func(p *plan) error { return p.replace(doc, revision) })
	if err != nil {
		return nil, err
	}
	return p.result(), nil
}

// Edit saves what change makes of a stored document, whose credentials it sees as config.Kept.
// With AnyRevision it overwrites nobody else's change to other fields. change may run more than once.
func Edit[D config.Doc](ctx context.Context, s *Service, by *identity.Person, ref config.Ref, revision int32, change func(D) error) (*Result, error) {
	return s.change(ctx, by, func(p *plan) error {
		if _, err := p.existing(ref); err != nil {
			return err
		}
		doc, ok := config.Hide(p.docOf(ref)).(D)
		if !ok {
			return notFound(ref)
		}
		if err := change(doc); err != nil {
			return err
		}
		if doc.Ref() != ref {
			return ErrRenamed
		}
		return p.replace(doc, revision)
	})
}

// ErrRenamed is the answer to a document that has another name than the thing which it is to replace.
var ErrRenamed = fault.New(fault.Invalid, "renamed", "A name cannot be changed. Add a new one, and remove the old.")

// Delete removes a thing that nothing else needs. A user's or an agent's keys go with it, and what a user
// owned is left to the admins.
func (s *Service) Delete(ctx context.Context, by *identity.Person, ref config.Ref, revision int32) (*Result, error) {
	return s.change(ctx, by, func(p *plan) error {
		item, err := p.existing(ref)
		if err != nil {
			return err
		}
		if ref == config.Settings {
			return fault.New(fault.Invalid, "invalid", "A workspace's settings cannot be removed.")
		}
		if err := p.expect(ref, revision); err != nil {
			return err
		}
		p.edits = append(p.edits, &edit{ref: ref, action: Delete, old: item})
		delete(p.after.Docs, ref)
		for _, other := range p.after.Refs() {
			doc := p.after.Docs[other]
			if config.Uses(doc, ref) {
				return fault.New(fault.Conflict, "in_use", "The %s uses the %s. Take it out there first.", other, ref)
			}
			if owner := config.OwnerOf(doc); owner != nil && ref == config.KindUser.Ref(*owner) {
				doc = config.Clone(doc)
				*config.OwnerOf(doc) = ""
				p.put(doc).implied = true
			}
		}
		return nil
	})
}

// SetFrozen stops or resumes everything of a workspace (config.Settings) or of an agent.
// It takes no revision and validates nothing, so nothing else that is wrong can stand in its way.
func (s *Service) SetFrozen(ctx context.Context, by *identity.Person, ref config.Ref, frozen bool) (*Result, error) {
	return s.change(ctx, by, func(p *plan) error {
		if _, err := p.existing(ref); err != nil {
			return err
		}
		doc := config.Clone(p.docOf(ref))
		if config.FrozenOf(doc) == nil {
			return fault.New(fault.Invalid, "invalid", "Only a workspace or an agent can be frozen.")
		}
		*config.FrozenOf(doc) = frozen
		e := p.put(doc)
		if e.implied = true; e.writes() {
			e.action = map[bool]Action{true: Freeze, false: Unfreeze}[frozen]
		}
		return nil
	})
}

// PutUser adds or replaces a user inside a transaction that has raised the policy version.
// It authorises, validates and journals as Save does.
func PutUser(ctx context.Context, q *store.Queries, by *identity.Person, user *config.User) (*config.Item[*config.User], error) {
	rows, err := q.ConfigItems(ctx, by.Workspace)
	if err != nil {
		return nil, err
	}
	stored, err := config.Load(rows)
	if err != nil {
		return nil, err
	}
	p := newPlan(by, stored, stored.World())
	if err := p.replace(user, AnyRevision); err != nil {
		return nil, err
	}
	if err := p.check(ctx, new(outside)); err != nil {
		return nil, err
	}
	e := p.edits[0]
	if !e.writes() {
		return config.As[*config.User](e.old), nil
	}
	if err := p.commit(ctx, q); err != nil {
		return nil, err
	}
	return config.Decode[*config.User](e.saved)
}

// existing returns a stored thing that the person may manage. Settings that were never saved are nil.
func (p *plan) existing(ref config.Ref) (*Item, error) {
	if err := p.mayManage(ref); err != nil {
		return nil, err
	}
	if p.stored[ref] == nil && ref != config.Settings {
		return nil, notFound(ref)
	}
	return p.stored[ref], nil
}

func (p *plan) docOf(ref config.Ref) config.Doc {
	if ref == config.Settings {
		return p.before.Settings()
	}
	return p.before.Docs[ref]
}

func (p *plan) expect(ref config.Ref, revision int32) error {
	switch item := p.stored[ref]; {
	case revision == AnyRevision, item == nil && revision == Absent, item != nil && item.Revision == revision:
		return nil
	case item == nil:
		return notFound(ref)
	case revision == Absent && ref != config.Settings:
		return fault.New(fault.Conflict, "already_exists", "The %s already exists.", ref)
	default:
		return fault.New(fault.Conflict, "stale_revision", "%s changed the %s at %s, after you read it. Read it again, and redo your change.",
			item.UpdatedBy, ref, item.UpdatedAt.UTC().Format(time.RFC3339))
	}
}

func (p *plan) replace(doc config.Doc, revision int32) error {
	if err := config.Check(doc); err != nil {
		return err
	}
	ref := doc.Ref()
	if err := p.mayManage(ref); err != nil {
		return err
	}
	if err := p.expect(ref, revision); err != nil {
		return err
	}
	doc = config.Clone(doc)
	p.keepSecrets(doc)
	old := p.before.Docs[ref]
	if owner := config.OwnerOf(old); owner != nil && *config.OwnerOf(doc) == "" {
		*config.OwnerOf(doc) = *owner
	}
	if frozen := config.FrozenOf(old); frozen != nil && *frozen {
		*config.FrozenOf(doc) = true
	}
	p.put(doc)
	return nil
}
