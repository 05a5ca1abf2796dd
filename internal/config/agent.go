package config

import (
	"cmp"

	"github.com/holdpoint/holdpoint/policy"
)

// Agent is a name with an autonomy level.
type Agent struct {
	Name   string       `json:"name" doc:"Keys and rules name the agent by it. It cannot be changed later."`
	Level  policy.Level `json:"level,omitempty" restricts:"true" doc:"How much the agent may do without asking. The default is supervised."`
	Frozen bool         `json:"frozen,omitzero" restricts:"true" doc:"Nothing of this agent's runs, approved or not."`

	AutoApprove []policy.ToolRef `json:"auto_approve,omitempty" doc:"Tools that run without asking, for users who have not answered yet."`
	AlwaysAsk   []policy.ToolRef `json:"always_ask,omitempty" restricts:"true" doc:"Tools that pause at any level."`

	ApprovalExpires policy.Duration `json:"approval_expires,omitzero" doc:"How long an autonomy gate waits. The default is 10m."`
	Callback        Callback        `json:"callback,omitzero" doc:"Where signed events about the agent's held calls go."`

	Server       string `json:"server,omitempty" doc:"Where the agent's turns find their tools, when Holdpoint runs it."`
	Model        Model  `json:"model,omitzero" doc:"The OpenAI-compatible chat endpoint with which Holdpoint runs the agent."`
	Instructions string `json:"instructions,omitempty" doc:"What the model is told before the thread."`

	MaxSteps int `json:"max_steps,omitzero" doc:"How often one turn may ask the model, up to 100. The default is 20."`
}

// The limits on an agent's turns.
const (
	DefaultSteps = 20

	mostSteps        = 100
	mostInstructions = 100_000
)

// Model is an OpenAI-compatible chat endpoint. An agent has none when URL is empty.
type Model struct {
	URL    string `json:"url" doc:"What comes before /chat/completions."`
	Name   string `json:"name" doc:"The model's name at that endpoint."`
	APIKey string `json:"api_key,omitempty" secret:"true" doc:"Sent as a bearer token. A credential."`
}

// Callback is where signed events about an agent's held calls go. It is off when URL is empty.
type Callback struct {
	URL    string `json:"url" doc:"Where the events are posted."`
	Secret string `json:"secret,omitempty" secret:"true" doc:"Signs them, as Standard Webhooks describes. A credential."`
}

// Ref implements Doc.
func (a *Agent) Ref() Ref { return KindAgent.Ref(a.Name) }

// URLs implements Doc.
func (a *Agent) URLs() []string { return append(given(a.Callback.URL), given(a.Model.URL)...) }

func (a *Agent) uses(ref Ref) bool { return ref == KindServer.Ref(a.Server) }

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
