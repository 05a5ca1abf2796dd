package config

import (
	"cmp"

	"github.com/holdpoint/holdpoint/policy"
)

// Agent is a name with an autonomy level.
type Agent struct {
	Name   string       `json:"name"`
	Level  policy.Level `json:"level,omitempty"`
	Frozen bool         `json:"frozen,omitzero"`

	// AutoApprove is the seeds, which stand in for a user who has not answered yet.
	AutoApprove []policy.ToolRef `json:"auto_approve,omitempty"`
	AlwaysAsk   []policy.ToolRef `json:"always_ask,omitempty"`

	// ApprovalExpires replaces the 10 minutes of an autonomy gate.
	ApprovalExpires policy.Duration `json:"approval_expires,omitzero"`
	Callback        Callback        `json:"callback,omitzero"`
}

// Callback is where signed events about an agent's held calls go. It is off when URL is empty.
type Callback struct {
	URL    string `json:"url"`
	Secret string `json:"secret,omitempty" secret:"true"`
}

// Ref implements Doc.
func (a *Agent) Ref() Ref { return KindAgent.Ref(a.Name) }

// URLs implements Doc.
func (a *Agent) URLs() []string { return given(a.Callback.URL) }

// Policy returns what the admission decision reads of the agent.
func (a *Agent) Policy() *policy.Agent {
	return &policy.Agent{
		Name: a.Name, Level: cmp.Or(a.Level, policy.LevelSupervised), Frozen: a.Frozen,
		Seeds: a.AutoApprove, AlwaysAsk: a.AlwaysAsk, ApprovalExpires: a.ApprovalExpires,
	}
}
