package config

import (
	"cmp"

	"github.com/holdpoint/holdpoint/policy"
)

// User is a person. A stored user's Email is in lower case and their Role is filled in.
type User struct {
	Email         string           `json:"email" doc:"Identifies the user, in any letter case."`
	Name          string           `json:"name,omitempty" doc:"What the portal calls them."`
	Role          policy.Role      `json:"role,omitempty" doc:"What they may manage. The default is member."`
	Groups        []string         `json:"groups,omitempty" doc:"For group:name approvers, and for a server's groups."`
	Ceiling       policy.Behaviour `json:"ceiling,omitempty" restricts:"true" doc:"The highest behaviour that they may call."`
	DisabledTools []policy.ToolRef `json:"disabled_tools,omitempty" restricts:"true" doc:"Tools that they may not call."`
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
