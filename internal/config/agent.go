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

	// Server is where the agent's turns find their tools.
	Server       string `json:"server,omitempty"`
	Model        Model  `json:"model,omitzero"`
	Instructions string `json:"instructions,omitempty"`

	// MaxSteps is how often one turn may ask the model. Zero means DefaultSteps.
	MaxSteps int `json:"max_steps,omitzero"`
}

// The limits on an agent's turns.
const (
	DefaultSteps = 20

	mostSteps        = 100
	mostInstructions = 100_000
)

// Model is an OpenAI-compatible chat endpoint. An agent has none when URL is empty.
type Model struct {
	// URL is what comes before /chat/completions.
	URL    string `json:"url"`
	Name   string `json:"name"`
	APIKey string `json:"api_key,omitempty" secret:"true"`
}

// Callback is where signed events about an agent's held calls go. It is off when URL is empty.
type Callback struct {
	URL    string `json:"url"`
	Secret string `json:"secret,omitempty" secret:"true"`
}

// Ref implements Doc.
func (a *Agent) Ref() Ref { return KindAgent.Ref(a.Name) }

// URLs implements Doc.
func (a *Agent) URLs() []string { return append(given(a.Callback.URL), given(a.Model.URL)...) }

func (a *Agent) validateTurns(v *validator) {
	if a.Server != "" {
		v.exists("server", KindServer, a.Server)
	}
	if a.Model != (Model{}) && v.address("model.url", a.Model.URL) && a.Model.Name == "" {
		v.fail("model.name", "is missing")
	}
	if a.MaxSteps < 0 || a.MaxSteps > mostSteps {
		v.fail("max_steps", "must be from 1 to %d", mostSteps)
	}
	if len(a.Instructions) > mostInstructions {
		v.fail("instructions", "is longer than %d bytes", mostInstructions)
	}
}

// Policy returns what the admission decision reads of the agent.
func (a *Agent) Policy() *policy.Agent {
	return &policy.Agent{
		Name: a.Name, Level: cmp.Or(a.Level, policy.LevelSupervised), Frozen: a.Frozen,
		Seeds: a.AutoApprove, AlwaysAsk: a.AlwaysAsk, ApprovalExpires: a.ApprovalExpires,
	}
}
