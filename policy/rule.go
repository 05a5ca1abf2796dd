package policy

import "github.com/go-json-experiment/json/jsontext"

// Rule is one entry in a source's or a server's list, as it is written in the configuration.
type Rule struct {
	Name    string   `json:"name,omitempty"`
	Match   Match    `json:"match,omitzero"`
	Actions []Action `json:"actions"`

	// Optional says of every action what [Action.Optional] says of one.
	Optional bool `json:"optional,omitzero"`
}

// Match picks the calls that a rule acts on. Every field that is given must match.
// Tool, Source, Path and Agent take * as a wildcard; Tool is the name without the source prefix.
type Match struct {
	Tool      string    `json:"tool,omitempty"`
	Source    string    `json:"source,omitempty"`
	Behaviour Behaviour `json:"behaviour,omitempty"`
	Method    string    `json:"method,omitempty"`
	Path      string    `json:"path,omitempty"`
	Agent     string    `json:"agent,omitempty"`

	// When is a CEL condition over args, caller and now.
	When string `json:"when,omitempty"`
}

// Action does exactly one thing, before or after the call. Paths are dotted, with * for any key or index.
type Action struct {
	Set     map[string]jsontext.Value `json:"set,omitempty"`
	Default map[string]jsontext.Value `json:"default,omitempty"`
	Require []string                  `json:"require,omitempty"`
	Deny    string                    `json:"deny,omitempty"`
	Limit   *Limit                    `json:"limit,omitzero"`
	Hold    *Hold                     `json:"hold,omitzero"`
	Webhook *Webhook                  `json:"webhook,omitzero"`

	Redact   []string `json:"redact,omitempty"`
	Drop     []string `json:"drop,omitempty"`
	Pick     []string `json:"pick,omitempty"`
	Truncate int      `json:"truncate,omitzero"`

	// Ask, beside Require, asks the requester for the missing values instead of refusing.
	Ask bool `json:"ask,omitzero"`

	// Optional lets a hold or a deny be saved although it matches no tool.
	Optional bool `json:"optional,omitzero"`
}

// Limit is either a rate (Calls, Per, By) or a bound on a number (Arg, Min, Max).
type Limit struct {
	Calls int      `json:"calls,omitzero"`
	Per   Duration `json:"per,omitzero"`
	By    RateBy   `json:"by,omitempty"`

	Arg string         `json:"arg,omitempty"`
	Min jsontext.Value `json:"min,omitzero"`
	Max jsontext.Value `json:"max,omitzero"`
}

// RateBy says whose calls share a rate's counter.
type RateBy string

// The ways to count. ByKey is the default.
const (
	ByKey   RateBy = "key"
	ByUser  RateBy = "user"
	ByAgent RateBy = "agent"
	ByAll   RateBy = "all"
)

// Hold says who decides a held call, where and by when. [Hold.Resolved] fills in the defaults.
type Hold struct {
	// Approvers are email addresses and group:name entries.
	Approvers   []string  `json:"approvers,omitempty"`
	SomeoneElse bool      `json:"someone_else,omitzero"`
	Quorum      int       `json:"quorum,omitzero"`
	Expires     Duration  `json:"expires,omitzero"`
	DecideFrom  []Channel `json:"decide_from,omitempty"`
	Message     string    `json:"message,omitempty"`

	// Link is an address with {path} placeholders for arguments, such as https://git.example.com/pull/{number}.
	Link string `json:"link,omitempty"`

	RemindAfter Duration  `json:"remind_after,omitzero"`
	Escalate    *Escalate `json:"escalate,omitzero"`
}

// Escalate lets more people decide a hold that has waited.
type Escalate struct {
	After     Duration `json:"after"`
	Approvers []string `json:"approvers"`
}

// Webhook is an outside service that is asked about a call.
type Webhook struct {
	URL     string   `json:"url,omitempty"`
	Secret  string   `json:"secret,omitempty"`
	Timeout Duration `json:"timeout,omitzero"`
}

// ToolRef names a tool of one source in a denylist, an always-ask list or a seed list. Both fields take wildcards.
type ToolRef struct {
	Source string `json:"source"`
	Tool   string `json:"tool"`
}

// Matches reports whether the entry covers the source's tool.
func (r ToolRef) Matches(source, tool string) bool {
	return Wildcard(r.Source, source) && Wildcard(r.Tool, tool)
}

// Problem is a fault in a list of rules.
type Problem struct {
	// Rule is the index in the list.
	Rule int `json:"rule"`

	// Field leads from the rule to the fault, such as ["actions", "0", "hold", "quorum"].
	Field   []string `json:"field"`
	Message string   `json:"message"`
}

// Problems is the error of [Compile]: every fault that it found.
type Problems []Problem
