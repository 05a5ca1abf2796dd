package manage

import (
	"context"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/policy"
)

// maxOwned bounds what one member can make every replica keep in memory and connect to.
const maxOwned = 100

// adminFields are the fields that lower a tool's tier or behaviour, or raise a caller's autonomy.
var adminFields = map[config.Kind][]string{
	config.KindSource: {"trust_reads", "capability", "behaviours"},
	config.KindServer: {"agent"},
}

var (
	errOwnersOnly = fault.New(fault.Forbidden, "owner_required", "Only an owner may make, change or remove an owner.")
	errLastOwner  = fault.New(fault.Conflict, "last_owner", "A workspace keeps at least one owner. Make somebody else an owner first.")
)

func adminsOnly(what string, args ...any) *fault.Error {
	return fault.New(fault.Forbidden, "admin_required", "Only an admin may %s.", fmt.Sprintf(what, args...))
}

// manages reports whether the person may see all of a thing and change it: an admin, or its owner.
func manages(by *identity.Person, doc config.Doc) bool {
	owner := config.OwnerOf(doc)
	return by.Role.IsAdmin() || owner != nil && by.Manages(*owner)
}

func notYours(ref config.Ref) error {
	if config.OwnerOf(ref.Kind.New()) != nil {
		return fault.New(fault.Forbidden, "admin_required", "Only its owner or an admin may manage the %s.", ref)
	}
	return adminsOnly("manage the %s", ref)
}

// mayManage refuses a member before they learn anything about a thing that is not theirs.
func (p *plan) mayManage(ref config.Ref) error {
	old := p.before.Docs[ref]
	if manages(p.by, old) || old == nil && config.OwnerOf(ref.Kind.New()) != nil || ref == config.KindUser.Ref(p.by.Email) {
		return nil
	}
	return notYours(ref)
}

func isOwner(doc config.Doc) bool {
	user, ok := doc.(*config.User)
	return ok && user.Role == policy.RoleOwner
}

// authorise says why the person may not make the edit, and settles which of its addresses an admin chose.
func (p *plan) authorise(ctx context.Context, e *edit, outside *outside) error {
	if err := p.mayManage(e.ref); err != nil {
		return err
	}
	switch {
	case p.by.Role.IsAdmin():
		if e.writes() && p.by.Role != policy.RoleOwner && (isOwner(e.oldDoc()) || isOwner(e.doc)) {
			return errOwnersOnly
		}
		vouch(e)
		return nil
	case e.ref.Kind == config.KindUser:
		if e.doc == nil || len(e.fields) > 0 && !slices.Equal(e.fields, []string{"name"}) {
			return adminsOnly("change more of a user than their name")
		}
		return nil
	case e.doc == nil:
		return nil
	}
	if e.old == nil && p.owned() > maxOwned {
		return fault.New(fault.TooMany, "too_many", "A member may have at most %d sources, servers and workflows.", maxOwned)
	}
	if field, what := p.beyondMember(e); what != "" {
		return p.refuse(e, field, what)
	}
	return p.guardAddresses(ctx, e, outside)
}

func (p *plan) owned() (count int) {
	for _, doc := range p.after.Docs {
		if manages(p.by, doc) {
			count++
		}
	}
	return count
}

func (p *plan) refuse(e *edit, field, what string) error {
	err := adminsOnly("%s", what)
	err.Details = []fault.Detail{p.locate(config.Problem{Ref: e.ref, Field: field, Message: "only an admin may " + what})}
	return err
}

// beyondMember returns the first thing in a member's edit of their own source or server that takes an admin.
func (p *plan) beyondMember(e *edit) (field, what string) {
	if !manages(p.by, e.doc) {
		return "owner", "give a " + string(e.ref.Kind) + " to somebody else"
	}
	for _, field := range adminFields[e.ref.Kind] {
		if e.changes(field) {
			return field, "set " + field
		}
	}
	switch doc := e.doc.(type) {
	case *config.Source:
		switch {
		case !e.changes(config.SpecFields...) && !e.changes("auth"):
		case doc.NeedsAdmin():
			return doc.Kind(), "set up a source that runs a command, touches the server's disk or lists private addresses"
		case doc.TrustReads || doc.Capability != "" || len(doc.Behaviours) > 0:
			// That trust was given to the tools as they were.
			return doc.Kind(), "change where a source's tools come from once it has trust_reads, capability or behaviours"
		}
	case *config.Workflow:
		switch server, _ := p.after.Docs[config.KindServer.Ref(doc.Server)].(*config.Server); {
		case server == nil || manages(p.by, server):
		case !(&policy.Server{Groups: server.Groups}).Admits(&policy.User{Groups: p.by.Groups}):
			return "server", "put a workflow on a server that they are not admitted to"
		case doc.AsTool:
			// Its description would reach other people's agents.
			return "as_tool", "list a workflow as a tool on somebody else's server"
		}
	case *config.Server:
		old, _ := e.oldDoc().(*config.Server)
		for _, caller := range p.callers {
			// Otherwise the calls of other people's agents would go to the member's own sources.
			if old == nil && caller.User.ID != p.by.UserID && slices.Contains(caller.Key.Servers, doc.Name) {
				return "name", "give a server a name that other people's keys still use"
			}
		}
		for _, name := range doc.Sources {
			if src := p.after.Docs[config.KindSource.Ref(name)]; src == nil || manages(p.by, src) {
				continue
			}
			// Otherwise a member could reach the source without the groups and rules of the servers that offer it.
			if old == nil || !slices.Contains(old.Sources, name) {
				return "sources", fmt.Sprintf("put somebody else's source, %s, on a server", name)
			}
			for _, field := range []string{"tools", "groups"} {
				if e.changes(field) {
					return field, "change the " + field + " of a server that has somebody else's source"
				}
			}
		}
	}
	return "", ""
}

// vouch lets the addresses that an admin's edit introduces be private. Saving a member's address again does not.
func vouch(e *edit) {
	if e.doc == nil {
		return
	}
	unvouched := e.revived
	if e.old != nil {
		unvouched = append(unvouched, e.old.Guarded()...)
	}
	e.vouched = slices.DeleteFunc(e.doc.URLs(), func(url string) bool { return slices.Contains(unvouched, url) })
}

// guardAddresses refuses the private addresses that a member's edit introduces, and leaves the others to be
// guarded when they are dialled. An admin's address is the member's own once they put it to another use.
func (p *plan) guardAddresses(ctx context.Context, e *edit, outside *outside) error {
	before, after := config.Split(e.oldDoc()), config.Split(e.doc)
	urlsIn := func(fields config.Fields, field string) []string {
		if fields[field] == nil {
			return nil
		}
		return config.Fields{field: fields[field]}.Join(e.ref.Kind).URLs()
	}
	urls := e.doc.URLs()
	e.vouched = slices.DeleteFunc(slices.Clone(e.vouched), func(url string) bool { return !slices.Contains(urls, url) })
	for _, field := range e.fields {
		var had []string
		if !slices.Contains(config.SpecFields, field) {
			had = urlsIn(before, field)
		}
		for _, url := range urlsIn(after, field) {
			if slices.Contains(had, url) {
				continue
			}
			if outside.isPrivate(ctx, url) {
				return p.refuse(e, field, "point anything at a private address")
			}
			e.vouched = slices.DeleteFunc(e.vouched, func(vouched string) bool { return vouched == url })
		}
	}
	return nil
}

// keepAnOwner refuses a plan that takes away the last owner.
func (p *plan) keepAnOwner() error {
	if hasOwner(p.before) && !hasOwner(p.after) {
		return errLastOwner
	}
	return nil
}

func hasOwner(world *config.World) bool {
	for _, doc := range world.Docs {
		if isOwner(doc) {
			return true
		}
	}
	return false
}
