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

// Door is the way by which a call arrived.
type Door string

// The doors. Only DoorMCP changes a decision: nobody can be asked there.
const (
	DoorREST       Door = "rest"
	DoorMCP        Door = "mcp"
	DoorScript     Door = "script"
	DoorWorkflow   Door = "workflow"
	DoorPlayground Door = "playground"
	DoorA2A        Door = "a2a"
	DoorAGUI       Door = "agui"
)

// Surface is where a key's agent talks to people.
type Surface string

// The surfaces on which nobody can be asked.
const (
	SurfaceSlack    Surface = "slack"
	SurfaceTelegram Surface = "telegram"
	SurfaceSMS      Surface = "sms"
)

// Scope is how far an approval reaches.
type Scope string

// The scopes.
const (
	ScopeOnce   Scope = "once"
	ScopeThread Scope = "thread"
	ScopeAlways Scope = "always"
)

// Reason is the stable code that says why a call got its verdict.
type Reason string

// The reasons for a denial. ReasonMissingArgument also holds a call for a form.
const (
	ReasonHardline         Reason = "hardline"
	ReasonFrozen           Reason = "frozen"
	ReasonAuthorityDenied  Reason = "authority_denied"
	ReasonOutsideKey       Reason = "outside_key"
	ReasonOverCeiling      Reason = "over_ceiling"
	ReasonReadOnly         Reason = "read_only"
	ReasonRuleDenied       Reason = "rule_denied"
	ReasonMissingArgument  Reason = "missing_argument"
	ReasonLimitExceeded    Reason = "limit_exceeded"
	ReasonWebhookDenied    Reason = "webhook_denied"
	ReasonRuleError        Reason = "rule_error"
	ReasonInvalidArguments Reason = "invalid_arguments"
	ReasonNonInteractive   Reason = "non_interactive_surface"
)

// The reasons for a hold.
const (
	ReasonRuleHold   Reason = "rule_hold"
	ReasonAlwaysAsk  Reason = "always_ask"
	ReasonSupervised Reason = "supervised"
)

// The reasons for allowing a call.
const (
	ReasonReadTier       Reason = "read_tier"
	ReasonFullAutonomy   Reason = "full_autonomy"
	ReasonAutoApprove    Reason = "auto_approve"
	ReasonThreadWindow   Reason = "thread_window"
	ReasonWorkflowStep   Reason = "workflow_step"
	ReasonEnforcementOff Reason = "enforcement_off"
	ReasonApproved       Reason = "approved"
)

// Valid reports whether b is one of the three behaviours.
func (b Behaviour) Valid() bool {
	return b == BehaviourRead || b == BehaviourWrite || b == BehaviourDelete
}

// Exceeds reports whether b is above the ceiling. An empty ceiling allows everything, an unknown one only reads,
// and an unknown behaviour counts as delete.
func (b Behaviour) Exceeds(ceiling Behaviour) bool {
	switch {
	case b == BehaviourRead, ceiling == "", ceiling == BehaviourDelete:
		return false
	case ceiling == BehaviourWrite:
		return b != BehaviourWrite
	}
	return true
}
