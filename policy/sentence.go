package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Sentence reads the rule back as one English sentence. It shows a webhook's host and nothing else of it,
// and hides a set value that looks like a credential.
func (r Rule) Sentence() string {
	var phrases []string
	for i := range r.Actions {
		for _, v := range r.Actions[i].verbs() {
			phrases = append(phrases, r.Actions[i].phrase(v))
		}
	}
	return r.Match.phrase() + ", " + cmp.Or(strings.Join(phrases, ", then "), "do nothing") + "."
}

func (m *Match) phrase() string {
	kind := "any tool"
	if m.Behaviour != "" {
		kind = "any " + string(m.Behaviour) + " tool"
	}
	tool := kind
	switch {
	case m.Tool == "" || m.Tool == "*":
	case strings.Contains(m.Tool, "*") || m.Behaviour != "":
		tool = kind + " named " + m.Tool
	default:
		tool = m.Tool
	}
	if route := strings.TrimSpace(strings.ToUpper(m.Method) + " " + m.Path); route != "" {
		tool += " at " + route
	}
	if m.Source != "" {
		tool += " from " + m.Source
	}
	text := "When " + tool + " is called"
	if m.Agent != "" {
		text += " by the agent " + m.Agent
	}
	if m.When != "" {
		text += " and " + strings.Join(strings.Fields(m.When), " ")
	}
	return text
}

func (a *Action) phrase(v verb) string {
	switch v {
	case verbSet:
		return "set " + assignmentsPhrase(a.Set)
	case verbDefault:
		return "default " + assignmentsPhrase(a.Default)
	case verbRequire:
		if a.Ask {
			return "ask the requester for " + joinWords(a.Require, "and") + " if missing"
		}
		return "require " + joinWords(a.Require, "and")
	case verbDeny:
		return `refuse with "` + a.Deny + `"`
	case verbRate:
		return "allow at most " + a.Limit.rate()
	case verbBound:
		return "require " + a.Limit.Arg + " to be " + a.Limit.bounds()
	case verbHold:
		return a.Hold.phrase()
	case verbWebhook:
		if address, ok := webAddress(a.Webhook.URL); ok {
			return "ask the webhook at " + address.Host
		}
		return "ask a webhook"
	case verbRedact:
		return "redact " + joinWords(a.Redact, "and") + " in the result"
	case verbDrop:
		return "drop " + joinWords(a.Drop, "and") + " from the result"
	case verbPick:
		return "keep only " + joinWords(a.Pick, "and") + " of the result"
	default:
		return "cut the result to " + count(a.Truncate, "byte")
	}
}

func assignmentsPhrase(values map[string]jsontext.Value) string {
	var phrases []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, err := parse(values[name])
		if err != nil {
			value = stringNode("", "?")
		}
		value.key = name
		new(previewer).member(&value, path{name})
		phrases = append(phrases, name+" to "+clip(string(value.json()), maxQuoted))
	}
	return joinWords(phrases, "and")
}

func (l *Limit) rate() string {
	text := count(l.Calls, "call") + " per " + l.Per.String()
	if l.By == ByAll {
		return text + " in all"
	}
	return text + " for each " + string(cmp.Or(l.By, ByKey))
}

func (l *Limit) bounds() string {
	switch {
	case len(l.Min) == 0:
		return "at most " + string(l.Max)
	case len(l.Max) == 0:
		return "at least " + string(l.Min)
	}
	return "from " + string(l.Min) + " to " + string(l.Max)
}

func (h *Hold) phrase() string {
	approval, who := "approval", joinWords(h.Approvers, "or")
	if h.Quorum > 1 {
		approval = count(h.Quorum, "approval")
	}
	switch {
	case who == "" && h.SomeoneElse:
		who = "the owner or an admin"
	case who == "":
		who = "the owner, an admin or the requester"
	}
	text := "hold it for " + approval + " by " + who
	if h.SomeoneElse {
		text += " (never the requester)"
	}
	if h.Expires != 0 {
		text += " within " + h.Expires.String()
	}
	if h.Escalate != nil {
		text += ", adding " + joinWords(h.Escalate.Approvers, "and") + " after " + h.Escalate.After.String()
	}
	return text
}

// joinWords writes a, b and c.
func joinWords(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
