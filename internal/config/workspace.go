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
	// Enforcement is on unless it is false. Read it through Enforced.
	Enforcement   *bool            `json:"enforcement,omitzero"`
	SomeoneElse   bool             `json:"someone_else,omitzero"`
	DisabledTools []policy.ToolRef `json:"disabled_tools,omitempty"`
	Frozen        bool             `json:"frozen,omitzero"`

	// SlackDecides lets a Slack button decide autonomy gates.
	SlackDecides bool `json:"slack_decides,omitzero"`

	// KeepArguments keeps the arguments of allowed calls, so that policy replay can judge them.
	KeepArguments bool `json:"keep_arguments,omitzero"`

	MaxPendingPerKey int             `json:"max_pending_per_key,omitzero"`
	GateRetention    policy.Duration `json:"gate_retention,omitzero"`

	// JournalRetention is how long events are kept. Zero keeps them for good.
	JournalRetention policy.Duration `json:"journal_retention,omitzero"`

	// Target is told about holds whose source and server have no target.
	Target Target `json:"target,omitzero"`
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
