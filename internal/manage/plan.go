package manage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// maxAttempts bounds how often a change is planned again because another got in first.
const maxAttempts = 100

var errOvertaken = fault.New(fault.Conflict, "busy", "The configuration keeps changing. Try again.")

// plan is a change worked out against one version of a workspace. Making it writes nothing and holds no lock,
// because listing a source's tools can take long, and holds wait while a change is being written.
type plan struct {
	by            *identity.Person
	stored        config.Stored
	before, after *config.World
	edits         []*edit
	problems      []config.Problem

	// callers are the workspace's live keys.
	callers map[string]*snapshot.Caller

	// file places problems when the change is an apply, and applied is what that apply sets.
	file      *config.Parsed
	applied   []*store.Applied
	conflicts []config.Problem
}

// edit is what a plan does to one thing.
type edit struct {
	ref    config.Ref
	action Action

	// old is nil for a new thing, and doc for one that is deleted.
	old     *config.Item[config.Doc]
	doc     config.Doc
	fields  []string
	vouched []string

	// revived are members' addresses that come back from an earlier version, and so are not this author's choice.
	revived []string

	// implied marks an edit that needs no authority or validation of its own.
	implied bool

	listing *listing
	saved   *store.ConfigItem
}

func (e *edit) oldDoc() config.Doc {
	if e.old == nil {
		return nil
	}
	return e.old.Doc
}

func (e *edit) writes() bool { return e.action != Update || len(e.fields) > 0 }

func (e *edit) changes(fields ...string) bool {
	return slices.ContainsFunc(e.fields, func(field string) bool { return slices.Contains(fields, field) })
}

func newPlan(by *identity.Person, stored config.Stored, world *config.World) *plan {
	after := &config.World{Docs: maps.Clone(world.Docs), Tools: maps.Clone(world.Tools), Compiled: maps.Clone(world.Compiled), Senders: world.Senders}
	return &plan{by: by, stored: stored, before: world, after: after}
}

// put plans to store doc, which the plan now owns.
func (p *plan) put(doc config.Doc) *edit {
	config.Normalise(doc)
	e := &edit{ref: doc.Ref(), action: Create, old: p.stored[doc.Ref()], doc: doc}
	if e.old != nil {
		e.action, e.vouched = Update, e.old.Vouched
	} else if e.ref == config.Settings {
		e.action = Update
	} else if owner := config.OwnerOf(doc); owner != nil && *owner == "" && p.by.UserID != "" && !p.by.Role.IsAdmin() {
		*owner = p.by.Email
	}
	e.fields = config.Split(doc).Changed(config.Split(e.oldDoc()))
	if e.changes("rules") {
		delete(p.after.Compiled, e.ref)
	}
	p.edits, p.after.Docs[e.ref] = append(p.edits, e), doc
	return e
}

// keepSecrets fills in the stored credentials that doc asks to keep.
func (p *plan) keepSecrets(doc config.Doc) {
	p.problems = append(p.problems, config.KeepSecrets(doc, p.before.Docs[doc.Ref()])...)
}

func (p *plan) warn(ref config.Ref, field, format string, args ...any) {
	p.problems = append(p.problems, config.Problem{Ref: ref, Field: field, Message: fmt.Sprintf(format, args...), Warning: true})
}

// check authorises the plan, lists the tools that it needs, and validates it.
func (p *plan) check(ctx context.Context, outside *outside) error {
	var refs []config.Ref
	for _, e := range p.edits {
		if e.implied {
			continue
		}
		if err := p.authorise(ctx, e, outside); err != nil {
			return err
		}
		if e.doc != nil {
			refs = append(refs, e.ref)
			p.problems = append(p.problems, config.DroppedSecrets(e.doc, e.oldDoc())...)
		}
	}
	p.listTools(ctx, outside)
	if len(refs) > 0 {
		p.problems = append(p.problems, p.after.Validate(refs...)...)
	}
	if details := p.errors(); len(details) > 0 {
		return config.Invalid(details)
	}
	p.warnOfSideEffects()
	return p.keepAnOwner()
}

// warnOfSideEffects reports what the plan makes wrong elsewhere, such as a hold whose last approver is removed.
// It refuses nothing, because taking away somebody's access must never wait for other repairs.
func (p *plan) warnOfSideEffects() {
	edited := map[config.Ref]bool{}
	for _, e := range p.edits {
		edited[e.ref] = true
	}
	if !slices.ContainsFunc(p.edits, func(e *edit) bool { return e.writes() && !e.implied }) {
		return
	}
	others := slices.DeleteFunc(p.after.Refs(), func(ref config.Ref) bool { return edited[ref] || !manages(p.by, p.after.Docs[ref]) })
	problems, known := p.after.Review(others...), map[config.Problem]bool{}
	if len(problems) > 0 {
		for _, problem := range p.before.Review(others...) {
			known[problem] = true
		}
	}
	for _, problem := range problems {
		if !known[problem] {
			p.warn(problem.Ref, problem.Field, "%s", problem.Message)
		}
	}
}

func (p *plan) locate(problem config.Problem) fault.Detail {
	switch {
	case p.file != nil:
		return p.file.Locate(problem)
	case problem.Ref == p.edits[0].ref:
		return fault.Detail{Field: problem.Field, Message: problem.Message}
	}
	return problem.Detail()
}

func (p *plan) details(problems []config.Problem, warnings bool) (details []fault.Detail) {
	for _, problem := range problems {
		if problem.Warning == warnings {
			details = append(details, p.locate(problem))
		}
	}
	return details
}

func (p *plan) errors() []fault.Detail {
	if p.file != nil {
		return p.file.Errors(p.problems)
	}
	return p.details(p.problems, false)
}

func (p *plan) result() *Result {
	result := &Result{Warnings: p.details(p.problems, true), Conflicts: p.details(p.conflicts, false)}
	for _, e := range p.edits {
		if e.writes() {
			change := Change{Ref: e.ref, Action: e.action, Fields: e.fields}
			if e.saved != nil {
				change.Revision = e.saved.Revision
			}
			result.Changes = append(result.Changes, change)
		}
	}
	return result
}

// resultOf returns a plan's result, with what keeps failing among the things that it names.
func (s *Service) resultOf(ctx context.Context, p *plan) *Result {
	result := p.result()
	for _, e := range p.edits {
		if e.doc == nil || e.old == nil {
			continue
		}
		for _, failing := range s.failing(ctx, p.by.Workspace, e.ref) {
			result.Warnings = append(result.Warnings, p.locate(config.Problem{Ref: e.ref, Field: failing.Field, Message: failing.Message}))
		}
	}
	return result
}

func (s *Service) failing(ctx context.Context, workspace string, ref config.Ref) []fault.Detail {
	if s.Failing == nil {
		return nil
	}
	return s.Failing(ctx, workspace, ref)
}

// plan works out a change against the workspace as it stands.
func (s *Service) plan(ctx context.Context, by *identity.Person, outside *outside, build func(*plan) error) (*plan, error) {
	w, by, err := s.current(ctx, by, identity.Manage)
	if err != nil {
		return nil, err
	}
	p := newPlan(by, w.Items, s.worldOf(w))
	p.callers = w.Callers
	if err := build(p); err != nil {
		return nil, err
	}
	return p, p.check(ctx, outside)
}

// change plans a change and writes it, provided that nothing else changed in between; otherwise it plans again.
func (s *Service) change(ctx context.Context, by *identity.Person, build func(*plan) error) (*Result, error) {
	outside := new(outside)
	for range maxAttempts {
		p, err := s.plan(ctx, by, outside, build)
		if err != nil {
			return nil, err
		}
		if len(p.applied) > 0 || slices.ContainsFunc(p.edits, func(e *edit) bool { return e.writes() || e.listing != nil }) {
			err = s.snapshots.Change(ctx, by.Workspace, func(q *store.Queries) error { return p.commit(ctx, q) })
		}
		if err == nil {
			return s.resultOf(ctx, p), nil
		}
		if !errors.Is(err, errOvertaken) {
			return nil, err
		}
	}
	return nil, errOvertaken
}
