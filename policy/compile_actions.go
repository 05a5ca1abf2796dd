package policy

import (
	"cmp"
	"maps"
	"math/big"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	webhookTimeout    = Duration(5 * time.Second)
	maxWebhookTimeout = Duration(30 * time.Second)
)

// verb is what an action does. Each is the name of its field, but that a limit is a rate or a bound.
type verb string

const (
	verbSet      verb = "set"
	verbDefault  verb = "default"
	verbRequire  verb = "require"
	verbDeny     verb = "deny"
	verbRate     verb = "rate"
	verbBound    verb = "bound"
	verbHold     verb = "hold"
	verbWebhook  verb = "webhook"
	verbRedact   verb = "redact"
	verbDrop     verb = "drop"
	verbPick     verb = "pick"
	verbTruncate verb = "truncate"
)

type action struct {
	Action

	verb verb

	// ordinal counts the rule's earlier actions with this verb.
	ordinal string

	// paths are those that the action names, and values what a set or a default puts at each.
	paths  []path
	values []node

	min, max *big.Rat

	// options spells out a resolved hold, for its fingerprint.
	options string
}

func (a *action) rewrites() bool { return a.verb == verbSet || a.verb == verbDefault }

// verbs lists what the action asks for; a valid one asks for one thing.
func (a *Action) verbs() (verbs []verb) {
	add := func(v verb, given bool) {
		if given {
			verbs = append(verbs, v)
		}
	}
	add(verbSet, len(a.Set) > 0)
	add(verbDefault, len(a.Default) > 0)
	add(verbRequire, len(a.Require) > 0)
	add(verbDeny, a.Deny != "")
	add(verbRate, a.Limit != nil && a.Limit.Arg == "")
	add(verbBound, a.Limit != nil && a.Limit.Arg != "")
	add(verbHold, a.Hold != nil)
	add(verbWebhook, a.Webhook != nil)
	add(verbRedact, len(a.Redact) > 0)
	add(verbDrop, len(a.Drop) > 0)
	add(verbPick, len(a.Pick) > 0)
	add(verbTruncate, a.Truncate != 0)
	return verbs
}

func (c *compiler) compileAction(spec Action, at field) action {
	a := action{Action: spec}
	switch verbs := spec.verbs(); len(verbs) {
	case 0:
		c.report(at, "this action is empty; give set, default, require, deny, limit, hold, webhook, redact, drop, "+
			"pick or truncate a value (a hold with no options is hold: {})")
		return a
	case 1:
		a.verb = verbs[0]
	default:
		c.report(at, "an action does one thing, and this one has %s and %s; give each its own entry", verbs[0], verbs[1])
		return a
	}
	inner := at.in(string(a.verb))
	switch a.verb {
	case verbSet:
		c.assignments(&a, spec.Set, inner)
	case verbDefault:
		c.assignments(&a, spec.Default, inner)
	case verbRequire, verbRedact, verbDrop, verbPick:
		for i, text := range slices.Concat(spec.Require, spec.Redact, spec.Drop, spec.Pick) {
			a.paths = append(a.paths, c.path(text, inner.at(i)))
		}
	case verbRate:
		c.rate(spec.Limit, at.in("limit"))
	case verbBound:
		c.bound(&a, at.in("limit"))
	case verbHold:
		c.hold(*spec.Hold, inner)
		options, _ := json.Marshal(spec.Hold.Resolved(), jsontext.AllowInvalidUTF8(true)) // A hold always marshals.
		a.options = string(options)
	case verbWebhook:
		c.webhook(&a, inner)
	case verbTruncate:
		if spec.Truncate < 0 {
			c.report(inner, "truncate takes a number of bytes above 0")
		}
	case verbDeny:
	}
	if spec.Ask && (a.verb != verbRequire || slices.ContainsFunc(a.paths, path.wild)) {
		c.report(at.in("ask"), "ask goes beside a require whose paths have no *")
	}
	return a
}

func (r *reporter) path(text string, at field) path {
	p, err := parsePath(text)
	switch {
	case err != nil:
		r.report(at, "%v", err)
	case p[0] == "$" || strings.Contains(text, "[*]") || strings.Contains(text, "[0]"):
		r.report(at, "%v", errPath) // JSONPath would be saved and never match.
	}
	return p
}

func (c *compiler) assignments(a *action, values map[string]jsontext.Value, at field) {
	for _, text := range slices.Sorted(maps.Keys(values)) {
		value, err := parse(values[text])
		if err != nil {
			c.report(at.in(text), "%v", unreadable("value", err))
		}
		value.canonicalize() // How the configuration was spaced or stored must not show in a call.
		a.paths, a.values = append(a.paths, c.path(text, at.in(text))), append(a.values, value)
	}
}

func (c *compiler) rate(limit *Limit, at field) {
	if len(limit.Min) > 0 || len(limit.Max) > 0 {
		c.report(at, "min and max need arg, the path of the number that they bound")
		return
	}
	if limit.Calls < 1 {
		c.report(at.in("calls"), "a rate needs calls of at least 1")
	}
	if limit.Per.Std() < time.Second {
		c.report(at.in("per"), "a rate needs per of at least 1s")
	}
	if !slices.Contains([]RateBy{"", ByKey, ByUser, ByAgent, ByAll}, limit.By) {
		c.report(at.in("by"), "%q is not a way to count; use key, user, agent or all", limit.By)
	}
}

func (c *compiler) bound(a *action, at field) {
	limit := a.Limit
	edge := func(name string, value jsontext.Value) *big.Rat {
		if len(value) == 0 {
			return nil
		}
		if n, err := parse(value); err == nil && n.kind == kindNumber {
			return exact(n.raw)
		}
		c.report(at.in(name), "%s must be a number", name)
		return nil
	}
	a.paths, a.min, a.max = []path{c.path(limit.Arg, at.in("arg"))}, edge("min", limit.Min), edge("max", limit.Max)
	switch {
	case limit.Calls != 0 || limit.Per != 0 || limit.By != "":
		c.report(at, "a limit is a rate (calls, per, by) or a bound (arg, min, max), not both")
	case len(limit.Min) == 0 && len(limit.Max) == 0:
		c.report(at, "a bound needs min, max or both")
	case a.min != nil && a.max != nil && a.min.Cmp(a.max) > 0:
		c.report(at.in("min"), "min is above max")
	}
}

func (c *compiler) webhook(a *action, at field) {
	webhook := *a.Webhook
	if _, ok := webAddress(webhook.URL); !ok {
		c.report(at.in("url"), "url must be an http or https address")
	}
	if webhook.Timeout < 0 || webhook.Timeout > maxWebhookTimeout {
		c.report(at.in("timeout"), "timeout can be at most %s", maxWebhookTimeout)
	}
	webhook.Timeout = cmp.Or(webhook.Timeout, webhookTimeout)
	a.Webhook = &webhook
}

func webAddress(text string) (*url.URL, bool) {
	address, err := url.Parse(text)
	return address, err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Host != ""
}
