package config

import (
	"encoding/base64"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/policy"
)

func (v *validator) address(field, address string) bool {
	err := netguard.CheckURL(address)
	if err != nil {
		v.fail(field, "%v", err)
	}
	return err == nil
}

// shortestSecret is the fewest bytes that Standard Webhooks asks of a signing key.
const shortestSecret = 24

func (v *validator) signingSecret(field, secret string) {
	key := []byte(secret)
	if encoded, found := strings.CutPrefix(secret, "whsec_"); found {
		var err error
		if key, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			v.warn(field, "starts with whsec_ and does not go on in base64, so nothing can be signed or sent")
			return
		}
	}
	if secret != "" && len(key) < shortestSecret {
		v.warn(field, "the signing secret is shorter than %d bytes, so it could be guessed; use whsec_ and 32 random bytes in base64", shortestSecret)
	}
}

func (v *validator) target(t Target) {
	oneOf(v, "target.format", t.Format, FormatSlack, FormatJSON)
	switch {
	case t.Webhook == "" && (t.Secret != "" || t.Format != ""):
		v.fail("target.webhook", "is missing; secret and format go with it")
	case t.Webhook != "" && v.address("target.webhook", t.Webhook) && inTheClear(t.Webhook):
		v.fail("target.webhook", "must be an https:// address; plain http is for this machine only")
	}
	v.signingSecret("target.secret", t.Secret)
	if t.Email != "" {
		v.email("target.email", t.Email)
		if !v.Mail {
			v.warn("target.email", "the address is saved and nothing is being sent, because no mail server is configured")
		}
	}
	v.label("target.slack_channel", t.SlackChannel)
	if (t.SlackChannel != "" || t.SlackApprovers) && !v.Slack {
		v.warn("target", "nothing is being sent through the Slack app, because none is configured")
	}
	if v.NowhereToSend(v.ref) {
		v.warn("target", "holds here have nowhere to send, so nobody is told that a call waits; set a target here or on the workspace")
	}
}

func inTheClear(address string) bool {
	u, _ := url.Parse(address)
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "http" && u.Hostname() != "localhost" && !ip.IsLoopback()
}

// Delivers reports whether a target reaches anybody on this deployment.
func (s Senders) Delivers(t Target) bool {
	return t.Webhook != "" || s.Mail && t.Email != "" || s.Slack && (t.SlackChannel != "" || t.SlackApprovers)
}

// NowhereToSend reports whether a source or a server can hold a call that nobody would be told about.
// A call is announced to the targets of its source and of its server, or else to the workspace's.
func (w *World) NowhereToSend(ref Ref) bool {
	if w.Delivers(w.Settings().Target) {
		return false
	}
	// Each of the targets is that of the other end of some call.
	var others []Target
	switch doc := w.Docs[ref].(type) {
	case *Source:
		if w.Delivers(doc.Target) || !w.holdsUnannounced(doc.Rules) {
			return false
		}
		for _, other := range w.Docs {
			if server, ok := other.(*Server); ok && slices.Contains(server.Sources, doc.Name) {
				others = append(others, server.Target)
			}
		}
	case *Server:
		if w.Delivers(doc.Target) || doc.OnPause != policy.OnPauseHold && !w.holdsUnannounced(doc.Rules) {
			return false
		}
		for _, name := range doc.Sources {
			if source, ok := w.Docs[KindSource.Ref(name)].(*Source); ok {
				others = append(others, source.Target)
			}
		}
	default:
		return false
	}
	return len(others) == 0 || slices.ContainsFunc(others, func(t Target) bool { return !w.Delivers(t) })
}

// holdsUnannounced reports whether a rule can hold a call without its approvers being mailed by name.
func (w *World) holdsUnannounced(rules []policy.Rule) bool {
	return slices.ContainsFunc(rules, func(rule policy.Rule) bool {
		return slices.ContainsFunc(rule.Actions, func(action policy.Action) bool {
			return action.Hold != nil && (!w.Mail || len(action.Hold.Approvers) == 0)
		})
	})
}
