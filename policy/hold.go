package policy

import (
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	maxQuorum  = 20
	maxExpires = Duration(365 * day)
	maxLink    = 2048
)

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// Validate checks a hold that stands outside a rule, such as a workflow's Approval node. Fields start at the hold.
func (h Hold) Validate() Problems {
	var r reporter
	r.hold(h, nil)
	return r.problems
}

func (r *reporter) hold(h Hold, at field) {
	r.approvers(h.Approvers, at.in("approvers"))
	if h.Quorum < 0 || h.Quorum > maxQuorum {
		r.report(at.in("quorum"), "quorum must be from 1 to %d", maxQuorum)
	}
	expires := h.Resolved().Expires
	if expires.Std() < time.Second || expires > maxExpires {
		r.report(at.in("expires"), "expires must be from 1s to %s", maxExpires)
	}
	for i, channel := range h.DecideFrom {
		if !slices.Contains([]Channel{ChannelPortal, ChannelAPI, ChannelSlack}, channel) {
			r.report(at.in("decide_from").at(i), "%q is not a place to decide from; use portal, api or slack", channel)
		}
	}
	if h.RemindAfter < 0 || h.RemindAfter >= expires {
		r.report(at.in("remind_after"), "remind_after must be shorter than expires (%s)", expires)
	}
	if escalate := h.Escalate; escalate != nil {
		if escalate.After <= 0 || escalate.After >= expires {
			r.report(at.in("escalate", "after"), "after must be above 0 and shorter than expires (%s)", expires)
		}
		if len(escalate.Approvers) == 0 {
			r.report(at.in("escalate", "approvers"), "name the approvers to escalate to")
		}
		r.approvers(escalate.Approvers, at.in("escalate", "approvers"))
	}
	if h.Link != "" {
		r.link(h.Link, at.in("link"))
	}
}

func (r *reporter) approvers(approvers []string, at field) {
	for i, approver := range approvers {
		if group, ok := strings.CutPrefix(approver, groupPrefix); ok && group != "" && group == strings.TrimSpace(group) {
			continue
		}
		if address, err := mail.ParseAddress(approver); err != nil || address.Address != approver {
			r.report(at.at(i), "%q is neither an email address nor group:name", approver)
		}
	}
}

// link insists on a fixed host, so that an agent cannot choose where an approver is sent.
func (r *reporter) link(template string, at field) {
	address, ok := webAddress(placeholder.ReplaceAllString(template, "a"))
	other, _ := webAddress(placeholder.ReplaceAllString(template, "b"))
	if !ok || other == nil || address.Host != other.Host {
		r.report(at, "link must be an http or https address with a fixed host, such as https://git.example.com/pull/{number}")
	}
	for _, name := range placeholder.FindAllString(template, -1) {
		if p, err := linkPath(name); err != nil || p.wild() {
			r.report(at, "%s is not the path of one argument", name)
		}
	}
}

func linkPath(placeholder string) (path, error) {
	return parsePath(strings.TrimPrefix(strings.Trim(placeholder, "{}"), "args."))
}

// fillLink returns the link for these arguments, or "" when a value is missing, secret or would climb the path.
func fillLink(template string, arguments *node) string {
	complete := true
	link := placeholder.ReplaceAllStringFunc(template, func(name string) string {
		p, _ := linkPath(name) // Checked when it was compiled.
		var text string
		err := arguments.read(p, func(value *node) {
			if value != nil && !value.container() && value.kind != kindNull {
				text = value.text()
			}
		})
		if err != nil || strings.Trim(text, ".") == "" || len(text) > maxLink ||
			slices.ContainsFunc(p, SecretName) || hideSecrets(text) != text {
			complete = false
		}
		return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	})
	if !complete || len(link) > maxLink {
		return ""
	}
	return link
}
