package policy

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Call is everything that the admission decision reads. None of its pointers may be nil.
type Call struct {
	Workspace *Workspace
	User      *User
	Agent     *Agent
	Key       *Key
	Server    *Server
	Source    *Source
	Tool      *Tool

	// Arguments is the JSON object that the agent sent. Empty and null mean {}.
	Arguments jsontext.Value

	Door         Door
	WorkflowStep bool
	ThreadID     string
	Now          time.Time
	Standing     Standing
}

// Workspace is the tenant's part of the policy. Its zero value enforces.
type Workspace struct {
	EnforcementOff bool
	Frozen         bool
	SomeoneElse    bool
	DisabledTools  []ToolRef

	// SlackDecides lets a Slack button decide autonomy gates.
	SlackDecides bool
}

// User is a person: the one a call is made for, or one who decides.
type User struct {
	// ID is what a rate by user counts on. Email stands in when it is empty.
	ID            string
	Email         string
	Role          Role
	Groups        []string
	Ceiling       Behaviour
	DisabledTools []ToolRef
}

// Is reports whether email is the user's address, in any letter case.
func (u *User) Is(email string) bool {
	// Unicode folding would be wider than the store's idea of one address.
	return email != "" && strings.ToLower(u.Email) == strings.ToLower(email) //nolint:staticcheck // See above.
}

// InGroup reports whether the user belongs to the group.
func (u *User) InGroup(group string) bool {
	return slices.ContainsFunc(u.Groups, func(g string) bool { return strings.EqualFold(g, group) })
}

// Agent is a name with an autonomy level. An empty level is supervised.
type Agent struct {
	Name      string
	Level     Level
	Frozen    bool
	Seeds     []ToolRef
	AlwaysAsk []ToolRef

	// ApprovalExpires replaces the 10 minutes of an autonomy gate.
	ApprovalExpires Duration
}

// Key is the credential that an agent holds. Empty lists and an empty ceiling do not narrow it.
type Key struct {
	ID      string
	Servers []string

	// Tools are names or wildcards: source__tool for one source's tool, or a bare name for that tool on any source.
	Tools   []string
	Ceiling Behaviour
	Surface Surface
}

// Source is where a tool comes from. Owner is an email address, and Rules may be nil.
type Source struct {
	Name  string
	Owner string
	Rules *Rules
}

// OnPause is what a server does with an autonomy pause where nobody can be asked.
type OnPause string

// The choices. OnPauseDeny is the default.
const (
	OnPauseDeny OnPause = "deny"
	OnPauseHold OnPause = "hold"
)

// Server is a selection of tools that agents connect to. Owner is an email address, and Rules may be nil.
type Server struct {
	Name    string
	Owner   string
	Rules   *Rules
	OnPause OnPause
	Groups  []string
}

// Admits reports whether the user may connect: anyone when the server names no groups, and otherwise
// their members, the server's owner and admins.
func (s *Server) Admits(user *User) bool {
	return len(s.Groups) == 0 || user.Role.IsAdmin() || user.Is(s.Owner) || slices.ContainsFunc(s.Groups, user.InGroup)
}

// Tool is one tool of a source.
type Tool struct {
	// Name is the real name, without the source prefix.
	Name string

	// Served is the name that agents see, where that is not source__name.
	Served    string
	Behaviour Behaviour
	Tier      Tier
	Method    string
	Path      string

	// Schema may be nil, which accepts any object.
	Schema *Schema
}

// Standing is the requester's earlier answers, already narrowed to this user, agent, source and tool.
type Standing struct {
	AutoApprove []AutoApprove

	// Answered says that the user has answered for this agent, so that its seeds no longer stand in.
	Answered bool

	// Window is the id of an open window for this key and thread, or empty.
	Window string
}

// AutoApprove is one "always" answer.
type AutoApprove struct {
	ID string

	// Arguments are the final arguments that were approved. Nil, as in a copied seed, covers any.
	Arguments jsontext.Value

	// Free are the paths that may differ.
	Free []string
}
