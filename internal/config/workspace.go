package config

import (
	"cmp"
	"time"

	"github.com/holdpoint/holdpoint/policy"
)

const (
	defaultMaxPending    = 1000
	defaultGateRetention = 30 * 24 * time.Hour
)

// Workspace is a workspace's own settings. Its zero value is the defaults.
type Workspace struct {
	Enforcement   *bool            `json:"enforcement,omitzero" doc:"With false, autonomy levels and always-ask lists are skipped, and what they would have said is journalled. Rules and denylists still apply."`
	SomeoneElse   bool             `json:"someone_else,omitzero" restricts:"true" doc:"Nobody approves their own call, whatever a rule says."`
	DisabledTools []policy.ToolRef `json:"disabled_tools,omitempty" restricts:"true" doc:"Tools that nobody may call."`
	Frozen        bool             `json:"frozen,omitzero" restricts:"true" doc:"Nothing runs, approved or not."`

	SlackDecides bool `json:"slack_decides,omitzero" doc:"A Slack button may decide autonomy gates."`

	KeepArguments bool `json:"keep_arguments,omitzero" doc:"Keeps the arguments of every call, encrypted, so that policy replay can judge them."`

	MaxPendingPerKey int             `json:"max_pending_per_key,omitzero" doc:"How many calls one key may have waiting. The default is 1000."`
	GateRetention    policy.Duration `json:"gate_retention,omitzero" doc:"How long a gate, with its arguments and result, is kept after it ends. The default is 30d."`

	JournalRetention policy.Duration `json:"journal_retention,omitzero" doc:"How long journal events are kept. The default is for good."`

	Target Target `json:"target,omitzero" doc:"Who is told about held calls whose source and server have no target."`
}

// Ref implements Doc.
func (*Workspace) Ref() Ref { return Settings }

// URLs implements Doc.
func (w *Workspace) URLs() []string { return w.Target.urls() }

// Enforced reports whether autonomy levels are enforced.
func (w *Workspace) Enforced() bool { return w.Enforcement == nil || *w.Enforcement }

// PendingLimit returns how many calls one key may have waiting.
func (w *Workspace) PendingLimit() int { return cmp.Or(w.MaxPendingPerKey, defaultMaxPending) }

// KeepGatesFor returns how long a gate's record is kept after it ends.
func (w *Workspace) KeepGatesFor() time.Duration {
	return cmp.Or(w.GateRetention.Std(), defaultGateRetention)
}

// Policy returns what the admission decision reads of the settings.
func (w *Workspace) Policy() *policy.Workspace {
	return &policy.Workspace{
		EnforcementOff: !w.Enforced(), Frozen: w.Frozen, SomeoneElse: w.SomeoneElse,
		DisabledTools: w.DisabledTools, SlackDecides: w.SlackDecides,
	}
}
