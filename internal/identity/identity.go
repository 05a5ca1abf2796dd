// Package identity names the person behind a request. An agent's key is never a Person.
package identity

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/policy"
)

// Scope is something that a person's credential may do, within their role.
type Scope string

// The scopes. A browser session has all three; the data directory has all but Decide.
const (
	Read   Scope = "read"
	Manage Scope = "manage"
	Decide Scope = "decide"
)

// DataDirName stands in the journal for whoever acted through the data directory.
const DataDirName = "data directory"

// Person is an authenticated user, or the holder of the data directory, who has no UserID.
type Person struct {
	Workspace string
	UserID    string
	Email     string
	Role      policy.Role
	Groups    []string
	Channel   policy.Channel
	Scopes    []Scope
}

// DataDir returns the holder of the data directory, who administers any workspace and never decides.
func DataDir(workspace string) *Person {
	return &Person{
		Workspace: workspace, Email: DataDirName, Role: policy.RoleOwner,
		Channel: policy.ChannelDataDir, Scopes: []Scope{Read, Manage},
	}
}

// Can reports whether the credential has the scope. Whoever may manage or decide may also read.
func (p *Person) Can(scope Scope) bool {
	return slices.Contains(p.Scopes, scope) || scope == Read && len(p.Scopes) > 0
}

// Need is Can as an error.
func (p *Person) Need(scope Scope) error {
	if p.Can(scope) {
		return nil
	}
	return ErrScope(scope)
}

// ErrScope returns the fault for a credential that lacks a scope.
func ErrScope(scope Scope) error {
	return fault.New(fault.Forbidden, "scope_required", "This takes a browser session, or a personal token with the %s scope.", scope)
}

// Manages reports whether the person may see and change a thing with this owner. One that has none is the admins'.
func (p *Person) Manages(owner string) bool {
	return p.Role.IsAdmin() || owner != "" && owner == p.Email
}
