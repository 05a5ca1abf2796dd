package manage

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

const frozenField = "frozen"

// Apply makes the things that a file names as it says, all of them or none.
//
// It sets the fields that the file gives, clears those that only an earlier file gave, and leaves the rest.
// Unless forced, it refuses to overwrite a field that was changed elsewhere, or to bring back what was removed.
func (s *Service) Apply(ctx context.Context, by *identity.Person, in config.Input, force bool) (*Result, error) {
	return s.change(ctx, by, func(p *plan) error {
		if err := s.planFile(ctx, p, in); err != nil {
			return err
		}
		if force || len(p.conflicts) == 0 || len(p.errors()) > 0 {
			return nil
		}
		err := fault.New(fault.Conflict, "changed_elsewhere",
			"The file would overwrite changes made elsewhere. Bring them into the file (see holdpoint diff), or apply with --force.")
		err.Details = p.details(p.conflicts, false)
		return err
	})
}

// Diff returns what Apply would do, and writes nothing. Like Apply, it asks new and changed sources for their tools.
func (s *Service) Diff(ctx context.Context, by *identity.Person, in config.Input) (*Result, error) {
	p, err := s.plan(ctx, by, new(outside), func(p *plan) error { return s.planFile(ctx, p, in) })
	if err != nil {
		return nil, err
	}
	result := s.resultOf(ctx, p)
	for i := range result.Changes {
		change := &result.Changes[i]
		old := p.before.Docs[change.Ref]
		if old != nil {
			change.Before = config.JSON(config.Hide(old))
		}
		change.After = config.JSON(config.HideChanges(p.after.Docs[change.Ref], old))
	}
	return result, nil
}

// Candidate returns the workspace as applying a file would leave it, for trying calls against. It writes nothing.
// Its documents hold credentials, and must be neither shown nor changed.
func (s *Service) Candidate(ctx context.Context, by *identity.Person, in config.Input) (*config.World, error) {
	p, err := s.plan(ctx, by, new(outside), func(p *plan) error { return s.planFile(ctx, p, in) })
	if err != nil {
		return nil, err
	}
	return p.after, nil
}

// Export returns all that the person manages, without credentials. Applying it changes nothing.
func (s *Service) Export(ctx context.Context, by *identity.Person) (*config.File, error) {
	w, by, err := s.current(ctx, by, identity.Read)
	if err != nil {
		return nil, err
	}
	file, world := new(config.File), w.Items.World()
	for _, ref := range world.Refs() {
		if doc := world.Docs[ref]; manages(by, doc) {
			file.Add(config.Hide(doc))
		}
	}
	return file, nil
}

func (s *Service) planFile(ctx context.Context, p *plan, in config.Input) (err error) {
	if p.file, err = config.Parse(in); err != nil {
		return err
	}
	rows, err := s.store.AppliedItems(ctx, p.by.Workspace)
	if err != nil {
		return err
	}
	last := make(map[config.Ref]map[string]string, len(rows))
	for _, row := range rows {
		last[config.Kind(row.Kind).Ref(row.Name)] = row.Fields
	}
	for _, doc := range p.file.Docs() {
		if err := p.mayManage(doc.Ref()); err != nil {
			return err
		}
		m := merge{plan: p, ref: doc.Ref(), last: last[doc.Ref()], store: s.store}
		m.apply(doc)
	}
	if len(p.file.Users) > 0 && !hasOwner(p.after) {
		p.warn(p.file.Users[0].Ref(), "role", "the workspace has no owner; give one user the role owner")
	}
	return nil
}

// merge brings together one thing as the file has it, as it is stored, and as the last apply left it.
type merge struct {
	*plan
	ref   config.Ref
	last  map[string]string
	store *store.Store
}

func (m *merge) digest(value jsontext.Value) string {
	return hex.EncodeToString(m.store.Digest([]byte("applied"), value)[:16])
}

// given returns the fields that the file speaks of. One kind of source is given in place of the others.
func (m *merge) given() []string {
	given := slices.DeleteFunc(m.ref.Kind.Fields(), func(field string) bool { return !m.file.Names(m.ref, field) })
	if m.ref.Kind == config.KindSource && slices.ContainsFunc(config.SpecFields, func(field string) bool { return slices.Contains(given, field) }) {
		given = append(given, config.SpecFields...)
	}
	return given
}

func (m *merge) apply(doc config.Doc) {
	old := m.before.Docs[m.ref]
	stored, wanted, given := config.Split(old), config.Split(doc), m.given()
	merged := config.Fields{}
	if old != nil {
		// A credential in a field that the file leaves alone is kept on the same terms as any other.
		merged = config.Split(config.Hide(old))
	}
	for _, field := range slices.Concat(given, slices.Collect(maps.Keys(m.last))) {
		if delete(merged, field); wanted[field] != nil {
			merged[field] = wanted[field]
		}
	}
	doc = merged.Join(m.ref.Kind)
	m.keepSecrets(doc)
	if frozen := config.FrozenOf(old); frozen != nil && *frozen && wanted[frozenField] == nil {
		m.keepFrozen(doc)
	}

	e := m.put(doc)
	m.findConflicts(e, stored)
	record, saved := map[string]string{}, config.Split(doc)
	for _, field := range given {
		record[field] = m.digest(saved[field])
	}
	if slices.Contains(given, frozenField) {
		record[frozenField] = m.digest(wanted[frozenField])
	}
	if m.last == nil || !maps.Equal(record, m.last) {
		m.applied = append(m.applied, &store.Applied{Kind: string(m.ref.Kind), Name: m.ref.Name, Fields: record})
	}
}

// keepFrozen lets a file lift only the freeze that a file made, and only by saying frozen: false.
// A routine apply, even a forced one, must not undo somebody's emergency stop.
func (m *merge) keepFrozen(doc config.Doc) {
	if m.file.Names(m.ref, frozenField) && m.last[frozenField] == m.digest(jsontext.Value("true")) {
		m.warn(m.ref, frozenField, "this lifts the freeze")
		return
	}
	*config.FrozenOf(doc) = true
	m.warn(m.ref, frozenField, "stays frozen; holdpoint unfreeze lifts that")
}

func (m *merge) findConflicts(e *edit, stored config.Fields) {
	conflict := func(field, message string) {
		m.conflicts = append(m.conflicts, config.Problem{Ref: m.ref, Field: field, Message: message})
	}
	if e.old == nil {
		if m.last != nil && m.ref != config.Settings {
			conflict("", fmt.Sprintf("the %s was removed after the last apply", m.ref))
		}
		return
	}
	blank := m.ref.Kind.New()
	config.Normalise(blank)
	defaults := config.Split(blank)
	for _, field := range e.fields {
		last, applied := m.last[field]
		untouched := last == m.digest(stored[field])
		if !applied {
			untouched = bytes.Equal(stored[field], defaults[field])
		}
		if !untouched {
			conflict(field, fmt.Sprintf("was set elsewhere; %s last saved the %s at %s",
				e.old.UpdatedBy, m.ref, e.old.UpdatedAt.UTC().Format(time.RFC3339)))
		}
	}
}
