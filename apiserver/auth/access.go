package auth

import (
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/policy"
)

// Access says who may use a route. Its zero value lets nobody in.
type Access struct {
	public, key, oauth bool

	// scope is what a person's credential needs. Without one, no person is let in.
	scope       identity.Scope
	admin       bool
	sessionOnly bool
}

var (
	// Public needs no credential, and reads none.
	Public = Access{public: true}

	// Key takes an agent's key.
	Key = Access{key: true}

	// MCP takes an agent's key, or an OAuth access token for the server in the route's server parameter.
	MCP = Access{key: true, oauth: true}
)

// Person takes a browser session, or a personal token or the data directory with the scope.
func Person(scope identity.Scope) Access { return Access{scope: scope} }

// Admin is Person for owners and admins.
func Admin(scope identity.Scope) Access { return Access{scope: scope, admin: true} }

// KeyOrPerson takes whoever Key or Person takes.
func KeyOrPerson(scope identity.Scope) Access { return Access{key: true, scope: scope} }

// String names the access in the OpenAPI document: public, key, mcp, person, admin or key_or_person, then any scope.
func (a Access) String() string {
	switch {
	case a.public:
		return "public"
	case a.oauth:
		return "mcp"
	case a.key && a.scope == "":
		return "key"
	case a.key:
		return "key_or_person:" + string(a.scope)
	case a.admin:
		return "admin:" + string(a.scope)
	}
	return "person:" + string(a.scope)
}

var (
	errPersonRequired = fault.New(fault.Forbidden, "person_required",
		"An agent's key only calls tools and reads its own calls. This takes a person's browser session or personal token.")
	errKeyRequired     = fault.New(fault.Forbidden, "key_required", "This takes an agent's key. A person's credential cannot call tools.")
	errSessionRequired = fault.New(fault.Forbidden, "session_required", "Pages take a signed-in browser, not a token.")
	errAdminRequired   = fault.New(fault.Forbidden, "admin_required", "Only an owner or admin may do this.")
)

func (a Access) admitPerson(person *identity.Person) error {
	switch {
	case a.scope == "":
		return errKeyRequired
	case a.sessionOnly && person.Channel != policy.ChannelPortal:
		return errSessionRequired
	case a.admin && !person.Role.IsAdmin():
		return errAdminRequired
	case !person.Can(a.scope):
		return identity.ErrScope(a.scope)
	}
	return nil
}
