package policy

import "github.com/go-json-experiment/json/jsontext"

// Rule is one entry in a source's or a server's list, as it is written in the configuration.
type Rule struct {
	Name    string   `json:"name,omitempty" doc:"Unique within its list. The journal and approvers see it."`
	Match   Match    `json:"match,omitzero" doc:"Every field that is given must match. Without it, the rule applies to every call."`
	Actions []Action `json:"actions" doc:"What the rule does, in order. Each entry does one thing."`

	Optional bool `json:"optional,omitzero" doc:"Lets the rule be saved although it matches no tool."`
}

// Match picks the calls that a rule acts on. Every field that is given must match.
// Tool, Source, Path and Agent take * as a wildcard; Tool is the name without the source prefix.
type Match struct {
	Tool      string    `json:"tool,omitempty" restricts:"true" doc:"The tool's real name, without the source prefix. Takes * as a wildcard."`
	Source    string    `json:"source,omitempty" restricts:"true" doc:"The source's name. Takes *."`
	Behaviour Behaviour `json:"behaviour,omitempty" restricts:"true" doc:"What the tool does."`
	Method    string    `json:"method,omitempty" restricts:"true" doc:"An OpenAPI operation's method, such as POST."`
	Path      string    `json:"path,omitempty" restricts:"true" doc:"An OpenAPI operation's path, such as /orders/*."`
	Agent     string    `json:"agent,omitempty" restricts:"true" doc:"The agent's name. Takes *."`

	When string `json:"when,omitempty" restricts:"true" doc:"A CEL condition over args, caller and now. One that cannot be evaluated denies the call."`
}

// Action does exactly one thing, before or after the call. Paths are dotted, with * for any key or index.
type Action struct {
	Set     map[string]jsontext.Value `json:"set,omitempty" doc:"Forces the value at each path."`
	Default map[string]jsontext.Value `json:"default,omitempty" doc:"Fills the value at each path where it is absent."`
	Require []string                  `json:"require,omitempty" doc:"Refuses a call that has no value at one of these paths."`
	Deny    string                    `json:"deny,omitempty" doc:"Refuses the call with this message."`
	Limit   *Limit                    `json:"limit,omitzero" doc:"Refuses calls past a rate, or a number outside its bounds."`
	Hold    *Hold                     `json:"hold,omitzero" doc:"Waits for a person."`
	Webhook *Webhook                  `json:"webhook,omitzero" doc:"Asks an outside service to allow, deny or hold the call. Any failure denies it."`

	Redact   []string `json:"redact,omitempty" doc:"Masks the result's values at these paths, and wherever else they appear in it."`
	Drop     []string `json:"drop,omitempty" doc:"Removes the result's fields at these paths."`
	Pick     []string `json:"pick,omitempty" doc:"Keeps only the result's fields at these paths."`
	Truncate int      `json:"truncate,omitzero" doc:"Cuts the result to this many bytes."`

	Ask bool `json:"ask,omitzero" doc:"Beside require, asks the requester for the missing values instead of refusing."`

	Optional bool `json:"optional,omitzero" doc:"Lets a hold or a deny be saved although it matches no tool."`
}

// Limit is either a rate (Calls, Per, By) or a bound on a number (Arg, Min, Max).
type Limit struct {
	Calls int      `json:"calls,omitzero" doc:"For a rate: how many calls are let through in each period."`
	Per   Duration `json:"per,omitzero" doc:"For a rate: the period, such as 1m."`
	By    RateBy   `json:"by,omitempty" doc:"For a rate: whose calls are counted together. The default is key."`

	Arg string         `json:"arg,omitempty" doc:"For a bound: the path of the number."`
	Min jsontext.Value `json:"min,omitzero" restricts:"true" doc:"For a bound: the least value."`
	Max jsontext.Value `json:"max,omitzero" restricts:"true" doc:"For a bound: the greatest value."`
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
	Approvers   []string  `json:"approvers,omitempty" restricts:"true" doc:"Email addresses and group:name entries. Nobody else decides. The default is the owner, admins and the requester."`
	SomeoneElse bool      `json:"someone_else,omitzero" restricts:"true" doc:"The requester cannot approve."`
	Quorum      int       `json:"quorum,omitzero" restricts:"true" doc:"How many different people must approve, up to 20. The default is 1."`
	Expires     Duration  `json:"expires,omitzero" restricts:"true" doc:"How long it waits, up to 365d. The default is 24h."`
	DecideFrom  []Channel `json:"decide_from,omitempty" doc:"Where it can be decided. The portal always works."`
	Message     string    `json:"message,omitempty" doc:"Shown to the approver and the agent."`

	Link string `json:"link,omitempty" doc:"An address with {path} placeholders for arguments, such as https://git.example.com/pull/{number}."`

	RemindAfter Duration  `json:"remind_after,omitzero" doc:"Notifies again after this long."`
	Escalate    *Escalate `json:"escalate,omitzero" doc:"Lets more people decide once it has waited."`
}

// Escalate lets more people decide a hold that has waited.
type Escalate struct {
	After     Duration `json:"after" doc:"How long to wait first, such as 4h."`
	Approvers []string `json:"approvers" doc:"Who may then decide too: email addresses and group:name entries."`
}

// Webhook is an outside service that is asked about a call.
type Webhook struct {
	URL     string   `json:"url,omitempty" doc:"Where the call is posted, with its arguments. A credential."`
	Secret  string   `json:"secret,omitempty" doc:"Signs the request, as Standard Webhooks describes. A credential."`
	Timeout Duration `json:"timeout,omitzero" doc:"How long to wait for the answer, up to 30s. The default is 5s."`
}

// ToolRef names a tool of one source in a denylist, an always-ask list or a seed list. Both fields take wildcards.
type ToolRef struct {
	Source string `json:"source" doc:"The source's name, or *."`
	Tool   string `json:"tool" doc:"The tool's real name. Takes *."`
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
