package policy

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
)

var errNotNumber = errors.New("it is missing or is not a number")

// refusesOutright reports whether the action can deny a call without asking anyone or counting anything.
func (a *action) refusesOutright() bool {
	return a.verb == verbDeny || a.verb == verbBound || (a.verb == verbRequire && !a.Ask)
}

func (a *action) shapes() bool {
	return a.verb == verbRedact || a.verb == verbDrop || a.verb == verbPick || a.verb == verbTruncate
}

// judge carries out an action that is not a rewrite.
func (r *run) judge(v *visit, a *action) bool {
	switch a.verb {
	case verbDeny:
		return r.deny(stepRules, ReasonRuleDenied, r.origin(v), a.Deny)
	case verbRequire:
		return r.require(v, a)
	case verbBound:
		return r.bound(v, a)
	case verbRate:
		return r.rate(v, a)
	case verbWebhook:
		return r.webhook(v, a)
	case verbHold:
		r.ruleHold(v, r.identify(v, a, a.options), *a.Hold)
	default:
		if r.Shape == nil {
			r.Shape = new(Shape)
		}
		r.Shape.add(a)
	}
	return true
}

// identify names an action by where it stands and what it says, so that edits to other rules leave the name alone.
func (r *run) identify(v *visit, a *action, settings string) string {
	origin := r.origin(v)
	return fingerprint(string(origin.On), origin.Name, origin.Rule, string(a.verb), a.ordinal, settings)
}

// empty reports whether a value is missing, null, blank, or a list or object with nothing in it.
func (n *node) empty() bool {
	return n == nil || n.kind == kindNull || (n.container() && len(n.kids) == 0) ||
		(n.kind == kindString && strings.TrimSpace(n.text()) == "")
}

func (r *run) require(v *visit, a *action) bool {
	r.read = true
	var missing []path
	for _, p := range a.paths {
		found, complete := false, true
		if err := r.root.read(p, func(value *node) { found, complete = true, complete && !value.empty() }); err != nil {
			return r.broken(v, "It cannot read "+p.String(), err)
		}
		if !found || !complete {
			missing = append(missing, p)
		}
	}
	if len(missing) == 0 {
		return true
	}
	message := "This call needs a value for " + joinPaths(missing) + "."
	if !a.Ask {
		return r.deny(stepRules, ReasonMissingArgument, r.origin(v), message)
	}
	r.hold(stepRules, ReasonMissingArgument, r.origin(v), message, &Pause{
		Cause:       CauseForm,
		Hold:        Hold{Quorum: 1, Expires: Duration(FormExpires), DecideFrom: []Channel{ChannelPortal, ChannelAPI}},
		Fingerprint: r.identify(v, a, joinPaths(missing)),
		Scopes:      []Scope{ScopeOnce},
		Form:        formFor(missing, r.call.Tool.Schema),
	})
	return false // Neither the rules below nor the schema can judge arguments that are incomplete.
}

func joinPaths(paths []path) string {
	names := make([]string, len(paths))
	for i, p := range paths {
		names[i] = p.String()
	}
	return joinWords(names, "and")
}

func (r *run) bound(v *visit, a *action) bool {
	r.read = true
	numbers, within := true, true
	err := r.root.read(a.paths[0], func(value *node) {
		if numbers = numbers && value != nil && value.kind == kindNumber; numbers && within {
			n := exact(value.raw)
			within = (a.min == nil || n.Cmp(a.min) >= 0) && (a.max == nil || n.Cmp(a.max) <= 0)
		}
	})
	switch {
	case err != nil || !numbers:
		return r.broken(v, "It cannot check "+a.Limit.Arg, cmp.Or(err, errNotNumber))
	case !within:
		return r.deny(stepRules, ReasonLimitExceeded, r.origin(v), "The argument "+a.Limit.Arg+" must be "+a.Limit.bounds()+".")
	}
	return true
}

func (r *run) rate(v *visit, a *action) bool {
	limit, by := a.Limit, cmp.Or(a.Limit.By, ByKey)
	id := r.identify(v, a, string(by)+" "+limit.Per.String())
	fits, known := r.facts.Rates[id]
	switch {
	case !known:
		return r.need(v, &Need{Rate: &Rate{ID: id, Subject: r.call.subject(by), Calls: limit.Calls, Per: limit.Per.Std()}})
	case !fits:
		return r.deny(stepRules, ReasonLimitExceeded, r.origin(v), "The limit of "+limit.rate()+" has been reached. Try again later.")
	}
	return true
}

func (c *Call) subject(by RateBy) string {
	switch by {
	case ByKey:
		return "key:" + c.Key.ID
	case ByUser:
		return "user:" + cmp.Or(c.User.ID, strings.ToLower(c.User.Email))
	case ByAgent:
		return "agent:" + c.Agent.Name
	default:
		return string(ByAll)
	}
}

func (r *run) webhook(v *visit, a *action) bool {
	// A reply is about one version of the arguments; a hold is about the call.
	held := r.identify(v, a, a.Webhook.URL)
	id := held + "." + strconv.Itoa(r.version)
	reply, known := r.facts.Webhooks[id]
	switch {
	case !known:
		return r.need(v, &Need{Webhook: &WebhookCall{ID: id, Rule: r.origin(v), Webhook: *a.Webhook, Arguments: r.current()}})
	case reply.Decision == Allow:
		r.noteRule(v, "asked its webhook, which allows the call.")
		return true
	case reply.Decision == Held:
		if r.ruleHold(v, held, Hold{}); r.Pause != nil {
			r.Detail = reply.Message
		}
		return true
	}
	outcome := " did not give a usable answer, so the call is refused."
	if reply.Decision == Deny {
		outcome, r.Detail = " refused this call.", reply.Message
	}
	return r.deny(stepRules, ReasonWebhookDenied, r.origin(v), "The webhook of the "+r.origin(v).String()+outcome)
}

func (r *run) need(v *visit, need *Need) bool {
	origin := r.origin(v)
	if r.facts.Offline {
		r.noteRule(v, "needs a rate counter or a webhook's reply. Neither is fetched here, so it is taken to pass.")
		if !slices.Contains(r.Assumed, origin) {
			r.Assumed = append(r.Assumed, origin)
		}
		return true
	}
	r.Need, r.Verdict, r.Reason, r.By = need, Deny, ReasonRuleError, origin
	r.Message = "A rule needs a rate counter or a webhook's reply."
	return false
}

func (r *run) ruleHold(v *visit, fingerprint string, hold Hold) {
	if r.facts.PassHolds || slices.Contains(r.facts.Answered, fingerprint) {
		r.noteRule(v, "holds the call, and that hold has been approved.")
		return
	}
	pause := &Pause{Cause: CauseRule, Hold: hold.Resolved(), Fingerprint: fingerprint, Owner: r.call.Server.Owner, Scopes: []Scope{ScopeOnce}}
	if v.on == OnSource {
		pause.Owner = r.call.Source.Owner
	}
	origin := r.origin(v)
	r.hold(stepRules, ReasonRuleHold, origin, cmp.Or(hold.Message, "The "+origin.String()+" holds this call for approval."), pause)
}
