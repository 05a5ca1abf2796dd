package config

import (
	"cmp"

	"github.com/holdpoint/holdpoint/policy"
)

// User is a person. A stored user's Email is in lower case and their Role is filled in.
type User struct {
	Email         string           `json:"email"`
	Name          string           `json:"name,omitempty"`
	Role          policy.Role      `json:"role,omitempty"`
	Groups        []string         `json:"groups,omitempty"`
	Ceiling       policy.Behaviour `json:"ceiling,omitempty"`
	DisabledTools []policy.ToolRef `json:"disabled_tools,omitempty"`
}

// Ref implements Doc.
func (u *User) Ref() Ref { return KindUser.Ref(u.Email) }

// URLs implements Doc.
func (*User) URLs() []string { return nil }

// Policy returns what the admission decision reads of the user whose item has the id.
func (u *User) Policy(id string) *policy.User {
	return &policy.User{
		ID: id, Email: u.Ref().Name, Role: cmp.Or(u.Role, policy.RoleMember),
		Groups: u.Groups, Ceiling: u.Ceiling, DisabledTools: u.DisabledTools,
	}
}
