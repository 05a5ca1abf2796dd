package policy

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Facts is what is known about a call beyond the policy, and how to evaluate it. The zero value is a first admission.
type Facts struct {
	// Rates holds, by [Rate.ID], whether the call fitted the rate. Keeping an entry for a held call counts it once.
	Rates map[string]bool

	// Webhooks holds the replies by [WebhookCall.ID].
	Webhooks map[string]WebhookReply

	// Answered are the fingerprints of the holds that were approved for this call.
	Answered []string

	// Approved says that a person approved this call, which answers the autonomy pause.
	Approved bool

	// PassHolds treats every hold as approved, to learn whether anything would still refuse the call.
	PassHolds bool

	// Offline never returns a Need: a missing fact is taken to pass, and listed in [Decision.Assumed].
	Offline bool

	// Trace asks for [Decision.Trace].
	Trace bool
}

// WebhookReply is what a webhook said. Any Decision but allow and hold denies, so the zero value records a failure.
type WebhookReply struct {
	Decision Verdict `json:"decision"`
	Message  string  `json:"message,omitempty"`
}

// Need is a fact that the caller must fetch and add to Facts before evaluating again. One field is set.
type Need struct {
	Rate    *Rate
	Webhook *WebhookCall
}

// Rate asks whether one more call fits a counter.
type Rate struct {
	// ID names the limit within its workspace, and outlives edits to other rules.
	ID string

	// Subject names the counter within the limit, such as key:ID or all.
	Subject string
	Calls   int
	Per     time.Duration
}

// WebhookCall asks for a webhook's reply.
type WebhookCall struct {
	ID   string
	Rule Origin

	// Webhook has its timeout filled in.
	Webhook   Webhook
	Arguments jsontext.Value
}

// Decision is the answer to one call.
type Decision struct {
	// Need, when set, means that there is no answer yet. Verdict is then Deny, so that ignoring it is safe.
	Need *Need

	Verdict Verdict
	Reason  Reason

	// Message says why in a sentence. It quotes no value, and is empty for an allowed call.
	Message string

	// Detail is for the caller alone, never for a log or the journal: a webhook's own words, or unknown keys.
	Detail string

	// By is the rule or list that decided, if one did.
	By Origin

	// Arguments are what the tool gets: the call's own bytes unless a rule rewrote them. A denial has none.
	Arguments jsontext.Value

	// Changed lists the paths at which rules changed the arguments.
	Changed []string

	// Pause is the gate to open. It is set exactly when Verdict is Held.
	Pause *Pause

	// Unenforced is what the skipped steps would have said, when enforcement is off.
	Unenforced *Outcome

	// Shape is what to do to the result of an allowed call. It is nil when there is nothing to do.
	Shape *Shape

	// Timed says that a condition read the time, so that the same call on the same policy may get another answer.
	Timed bool

	// ReadArguments says that a rule or a standing answer looked at the arguments. When it is false, any others
	// that fit the schema and can be rewritten would have got the same verdict.
	ReadArguments bool

	// Assumed names the rates and webhooks that an offline evaluation took to pass.
	Assumed []Origin

	Trace []Step
}

// Outcome is a verdict with its reason.
type Outcome struct {
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason"`
}

// Place is the kind of thing that a rule or a list is kept on.
type Place string

// The places.
const (
	OnWorkspace Place = "workspace"
	OnUser      Place = "user"
	OnAgent     Place = "agent"
	OnKey       Place = "key"
	OnSource    Place = "source"
	OnServer    Place = "server"
)

// Origin names a rule or a list.
type Origin struct {
	// On and Name say where it is kept, such as on the source billing.
	On   Place  `json:"on,omitempty"`
	Name string `json:"name,omitempty"`

	// Rule is a rule's name. List is a setting such as disabled_tools, and Entry the id of a standing answer in it.
	Rule  string `json:"rule,omitempty"`
	List  string `json:"list,omitempty"`
	Entry string `json:"entry,omitempty"`
}

// String reads, for example, `rule "big refunds" on source billing`. It is empty for the zero Origin.
func (o Origin) String() string {
	what := o.List
	if o.Rule != "" {
		what = `rule "` + o.Rule + `"`
	}
	switch {
	case o.On == "":
		return what
	case o.Name == "":
		return what + " on the " + string(o.On)
	}
	return what + " on " + string(o.On) + " " + o.Name
}

// Cause is why a gate was opened. It settles who decides and which scopes are offered.
type Cause string

// The causes. CauseRule also covers a workflow's Approval node.
const (
	CauseRule       Cause = "rule"
	CauseAlwaysAsk  Cause = "always_ask"
	CauseSupervised Cause = "supervised"
	CauseForm       Cause = "form"
	CauseAuth       Cause = "auth"
)

// Pause is the gate that a held call opens. It survives a round trip through JSON.
type Pause struct {
	Cause Cause `json:"cause"`

	// Hold has its defaults filled in.
	Hold Hold `json:"hold"`

	// Fingerprint goes into [Facts.Answered] once the gate is approved.
	Fingerprint string `json:"fingerprint"`

	// Owner is the owner of the source or server that the rule is kept on.
	Owner string `json:"owner,omitempty"`

	// Scopes are the scopes that an approval may have.
	Scopes []Scope `json:"scopes,omitempty"`

	// Link is the hold's link with the arguments filled in. It holds values: store it as the arguments are stored.
	Link string `json:"link,omitempty"`

	// Form is the JSON Schema of the values that CauseForm asks for. See [FillForm].
	Form jsontext.Value `json:"form,omitzero"`
}

// Step is one line of a trace.
type Step struct {
	// Number is the step of the admission decision, from 1 to 10.
	Number int    `json:"step"`
	Text   string `json:"text"`
}
