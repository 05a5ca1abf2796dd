package policy

// Verdict is the one answer that a call gets.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Held  Verdict = "hold"
	Deny  Verdict = "deny"
)

// Behaviour is what a tool does to the world. A ceiling is the highest behaviour that a user or key may call.
type Behaviour string

// The behaviours, lowest first.
const (
	BehaviourRead   Behaviour = "read"
	BehaviourWrite  Behaviour = "write"
	BehaviourDelete Behaviour = "delete"
)

// Tier is the risk class on which autonomy levels act.
type Tier string

// The tiers, lowest first.
const (
	TierRead       Tier = "read"
	TierAct        Tier = "act"
	TierPrivileged Tier = "privileged"
)

// Level is how much an agent may do without asking.
type Level string

// The autonomy levels.
const (
	LevelFull       Level = "full"
	LevelSupervised Level = "supervised"
	LevelReadOnly   Level = "read_only"
)

// Role is a user's standing in a workspace.
type Role string

// The roles.
const (
	RoleOwner  Role = "owner"
	RoleAdmin  Role = "admin"
	RoleMember Role = "member"
)

// IsAdmin reports whether the role administers the workspace, as owners and admins do.
func (r Role) IsAdmin() bool { return r == RoleOwner || r == RoleAdmin }

// Channel is the way by which a person's request or answer arrived.
type Channel string

// The channels. A hold's decide_from names the first three; the data directory never decides.
const (
	ChannelPortal  Channel = "portal"
	ChannelAPI     Channel = "api"
	ChannelSlack   Channel = "slack"
	ChannelDataDir Channel = "data_dir"
)
