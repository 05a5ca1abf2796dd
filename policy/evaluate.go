package policy

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The steps of the admission decision, as a trace numbers them.
const (
	stepHardline = iota + 1
	stepFrozen
	stepDenylists
	stepKey
	stepReadOnly
	stepRules
	stepSchema
	stepAlwaysAsk
	stepLevel
	stepStanding
)

var hardline = []string{"account_delete_self", "bulk_credential_export", "tenant_scope_bypass", "mass_principal_revoke"}

// run is one evaluation. Its steps return false once they have ended it.
type run struct {
	Decision
	scope

	facts Facts
	root  node

	// version counts the rewrites of root.
	version int

	// seen are the rules looked at so far, and pinned what the source's rules have set.
	seen   []visit
	pinned []assignment
}

// Evaluate makes the admission decision. The first step that denies or holds the call ends it.
func Evaluate(call *Call, facts Facts) Decision {
	r := &run{facts: facts}
	r.call, r.arguments = call, &r.root
	if r.notHardline() && r.notFrozen() && r.notDisabled() && r.withinKey() && r.notReadOnly() &&
		r.readArguments() && r.applyRules() && r.fitsSchema() && r.Pause == nil {
		r.autonomy()
	}
	r.finish()
	return r.Decision
}

// Reachable reports whether the caller's tool list should show the tool: whether steps 1, 3 and 4 let it through.
// It reads neither the arguments nor the agent.
func Reachable(call *Call) bool {
	r := run{scope: scope{call: call}}
	return r.notHardline() && r.notDisabled() && r.withinKey()
}

// MayShape reports whether a rule might reshape the tool's results, which then need not fit its output schema.
func MayShape(call *Call) bool {
	shapes := func(r *rule) bool {
		return r.Match.coversAgent(call.Agent) && slices.ContainsFunc(r.actions, func(a action) bool { return a.shapes() })
	}
	return slices.ContainsFunc(call.Source.Rules.forTool(call), shapes) || slices.ContainsFunc(call.Server.Rules.forTool(call), shapes)
}

// note adds a line to the trace. It takes pieces, so that nothing is joined when no trace is wanted.
func (r *run) note(step int, pieces ...string) {
	if r.facts.Trace {
		r.Trace = append(r.Trace, Step{Number: step, Text: strings.Join(pieces, "")})
	}
}

func (r *run) pass(step int, text string) bool {
	r.note(step, text)
	return true
}

func (r *run) deny(step int, reason Reason, by Origin, message string) bool {
	r.Verdict, r.Reason, r.By, r.Message, r.Pause = Deny, reason, by, message, nil
	r.note(step, "Denied (", string(reason), "): ", message)
	return false
}

func (r *run) hold(step int, reason Reason, by Origin, message string, pause *Pause) {
	r.Verdict, r.Reason, r.By, r.Message, r.Pause = Held, reason, by, message, pause
	r.note(step, "Held (", string(reason), "): ", message)
}

func (r *run) notHardline() bool {
	for _, name := range hardline {
		if sameFold(name, r.call.Tool.Name) {
			return r.deny(stepHardline, ReasonHardline, Origin{List: "hardline"}, "This tool is refused everywhere, and no setting allows it.")
		}
	}
	return r.pass(stepHardline, "The tool is not on the hardline list.")
}

func (r *run) notFrozen() bool {
	switch agent := r.call.Agent; {
	case r.call.Workspace.Frozen:
		return r.deny(stepFrozen, ReasonFrozen, Origin{On: OnWorkspace, List: "frozen"}, "The workspace is frozen. Nothing runs until an admin lifts that.")
	case agent.Frozen:
		return r.deny(stepFrozen, ReasonFrozen, agent.origin("frozen"), "This agent is frozen. Nothing runs until an admin lifts that.")
	}
	return r.pass(stepFrozen, "Neither the workspace nor the agent is frozen.")
}

func (a *Agent) origin(list string) Origin { return Origin{On: OnAgent, Name: a.Name, List: list} }
func (u *User) origin(list string) Origin  { return Origin{On: OnUser, Name: u.Email, List: list} }
func (k *Key) origin(list string) Origin   { return Origin{On: OnKey, Name: k.ID, List: list} }

// listed reports whether the call's tool is on the list.
func (c *Call) listed(list []ToolRef) bool {
	return slices.ContainsFunc(list, func(entry ToolRef) bool { return entry.Matches(c.Source.Name, c.Tool.Name) })
}

func (r *run) notDisabled() bool {
	const list = "disabled_tools"
	switch c := r.call; {
	case c.listed(c.Workspace.DisabledTools):
		return r.deny(stepDenylists, ReasonAuthorityDenied, Origin{On: OnWorkspace, List: list}, "This tool is disabled in this workspace.")
	case c.listed(c.User.DisabledTools):
		return r.deny(stepDenylists, ReasonAuthorityDenied, c.User.origin(list), "This tool is disabled for this user.")
	}
	return r.pass(stepDenylists, "The tool is on no denylist.")
}

func (r *run) withinKey() bool {
	c := r.call
	above := func(whose string, ceiling Behaviour) string {
		return "This tool's behaviour is " + string(keyOf("", c.Tool).behaviour) + ", above the " + whose + " ceiling of " + string(ceiling) + "."
	}
	switch {
	case len(c.Key.Servers) > 0 && !slices.Contains(c.Key.Servers, c.Server.Name):
		return r.deny(stepKey, ReasonOutsideKey, c.Key.origin("servers"), "This key does not reach this server.")
	case !c.Server.Admits(c.User):
		return r.deny(stepKey, ReasonOutsideKey, Origin{On: OnServer, Name: c.Server.Name, List: "groups"}, "This server is for groups that the key's user is not in.")
	case len(c.Key.Tools) > 0 && !slices.ContainsFunc(c.Key.Tools, c.named):
		return r.deny(stepKey, ReasonOutsideKey, c.Key.origin("tools"), "This key does not reach this tool.")
	case c.Tool.Behaviour.Exceeds(c.User.Ceiling):
		return r.deny(stepKey, ReasonOverCeiling, c.User.origin("ceiling"), above("user's", c.User.Ceiling))
	case c.Tool.Behaviour.Exceeds(c.Key.Ceiling):
		return r.deny(stepKey, ReasonOverCeiling, c.Key.origin("ceiling"), above("key's", c.Key.Ceiling))
	}
	return r.pass(stepKey, "The tool is within the key and under both ceilings.")
}

// named reports whether an entry of a key's tools names the call's tool.
func (c *Call) named(pattern string) bool {
	source, tool, prefixed := strings.Cut(pattern, "__")
	if !prefixed {
		return Wildcard(pattern, c.Tool.Name)
	}
	return pattern == c.Tool.Served || ToolRef{Source: source, Tool: tool}.Matches(c.Source.Name, c.Tool.Name)
}

func (r *run) readArguments() bool {
	var err error
	if r.root, err = parseObject(r.call.Arguments); err != nil {
		return r.deny(stepSchema, ReasonInvalidArguments, Origin{}, "The JSON of the arguments is refused: "+err.Error()+".")
	}
	return true
}

func (r *run) fitsSchema() bool {
	if fault := r.call.Tool.Schema.check(&r.root); fault != nil {
		r.Detail = fault.detail()
		return r.deny(stepSchema, ReasonInvalidArguments, Origin{}, "The arguments do not fit the tool's schema: "+fault.message()+".")
	}
	return r.pass(stepSchema, "The arguments fit the tool's schema.")
}

// current returns the arguments as they stand.
func (r *run) current() jsontext.Value {
	if r.version == 0 && r.call.Arguments.Kind() == kindObject {
		return r.call.Arguments
	}
	return r.root.json()
}

func (r *run) finish() {
	r.Timed, r.ReadArguments = r.timed, r.read
	if r.Verdict != Allow {
		r.Shape = nil
	}
	if r.Verdict == Deny {
		return
	}
	r.Arguments = r.current()
	if r.version > 0 {
		var err error
		// Rules can build what an agent may not send, such as a value that is nested too deeply.
		if r.Changed, err = Diff(r.call.Arguments, r.Arguments); err != nil {
			r.Arguments, r.Shape = nil, nil
			r.deny(stepSchema, ReasonRuleError, Origin{}, "After the rules, "+err.Error()+".")
			return
		}
	}
	if r.Pause != nil && r.Pause.Hold.Link != "" {
		r.Pause.Link = fillLink(r.Pause.Hold.Link, &r.root)
	}
}
