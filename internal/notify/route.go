package notify

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/notify/notice"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// Medium is how a note travels.
type Medium string

// The media.
const (
	SlackWebhook Medium = "slack_webhook"
	Webhook      Medium = "webhook"
	Email        Medium = "email"
	SlackChannel Medium = "slack"
	SlackDirect  Medium = "slack_direct"
	Callback     Medium = "callback"
)

// route is the way to one destination. It is worked out from the configuration at each attempt, and never stored.
type route struct {
	medium          Medium
	address, secret string
	private         bool

	// recipient is safe to show.
	recipient string
}

// routes are keyed by the id of their destination.
type routes map[string]route

func (s *Service) keyed(workspace string, list []route) routes {
	keyed := make(routes, len(list))
	for _, r := range list {
		digest := s.store.Digest([]byte("destination"), []byte(workspace), []byte(r.medium), []byte(r.address), []byte(r.secret),
			strconv.AppendBool(nil, r.private))
		keyed[hex.EncodeToString(digest)] = r
	}
	return keyed
}

// routes returns where an occasion of a gate is told now.
func (s *Service) routes(g *notice.Gate, occasion store.Occasion) routes {
	w := s.policy.Workspace(g.Workspace)
	switch {
	case w == nil:
		return nil
	case occasion == store.OccasionOutcome:
		return s.keyed(w.Name, callbackRoute(w, g.Agent))
	case g.Status != store.GatePending:
		return nil
	}
	mailed, written := g.Named, g.Deciders
	if occasion == store.OccasionEscalation {
		mailed, written = g.Escalated, g.Escalated
	}
	var list []route
	for _, target := range notice.Targets(w, s.Senders(), g.Source, g.Server) {
		list = append(list, targetRoutes(target, written...)...)
	}
	for _, address := range mailed {
		list = append(list, openRoute(Email, address))
	}
	usable := list[:0]
	for _, r := range list {
		if s.lacking(r.medium) == "" {
			usable = append(usable, r)
		}
	}
	return s.keyed(w.Name, usable)
}

// lacking says why this deployment cannot send over a medium, or nothing if it can.
func (s *Service) lacking(medium Medium) string {
	switch {
	case medium == Email && s.mail == nil:
		return "the address is saved and nothing is being sent, because no mail server is configured"
	case (medium == SlackChannel || medium == SlackDirect) && s.slack == nil:
		return "nothing is being sent through the Slack app, because none is configured"
	}
	return ""
}

// targetRoutes returns a target's routes. People are those to whom slack_approvers has the app write.
func targetRoutes(t notice.Target, people ...string) (list []route) {
	if t.Webhook != "" {
		r := route{medium: Webhook, address: t.Webhook, secret: t.Secret, private: t.Private, recipient: "the webhook of " + named(t.On)}
		if t.WebhookFormat() == config.FormatSlack {
			r.medium, r.secret = SlackWebhook, ""
		}
		list = append(list, r)
	}
	if t.Email != "" {
		list = append(list, openRoute(Email, strings.ToLower(t.Email)))
	}
	if t.SlackChannel != "" {
		list = append(list, openRoute(SlackChannel, t.SlackChannel))
	}
	if t.SlackApprovers {
		for _, address := range people {
			list = append(list, openRoute(SlackDirect, address))
		}
	}
	return list
}

// named is what a sentence calls a thing.
func named(ref config.Ref) string {
	if ref == config.Settings {
		return "the workspace"
	}
	return "the " + ref.String()
}

// openRoute is a route whose address is no secret.
func openRoute(medium Medium, address string) route {
	return route{medium: medium, address: address, recipient: address}
}

func callbackRoute(w *snapshot.Workspace, name string) []route {
	agent := w.Agents[name]
	if agent == nil || agent.Doc.Callback.URL == "" {
		return nil
	}
	callback := agent.Doc.Callback
	return []route{{
		medium: Callback, address: callback.URL, secret: callback.Secret, private: agent.MayReachPrivate(callback.URL),
		recipient: "the callback of the agent " + name,
	}}
}
