package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/policy"
)

// Format is the shape of a note to a webhook.
type Format string

// The formats.
const (
	FormatSlack Format = "slack"
	FormatJSON  Format = "json"
)

// Target is who is told that a call is waiting. Its zero value tells nobody.
type Target struct {
	Webhook string `json:"webhook,omitempty" secret:"true" doc:"A Slack incoming webhook, or any https address. A credential."`

	Secret string `json:"secret,omitempty" secret:"true" doc:"Signs the notes to a JSON webhook. A credential."`

	Format Format `json:"format,omitempty" doc:"The shape of a note to the webhook. The default is slack for an address that looks like Slack's, and otherwise json."`
	Email  string `json:"email,omitempty" doc:"One address to write to."`

	SlackChannel   string `json:"slack_channel,omitempty" doc:"Where the Slack app posts."`
	SlackApprovers bool   `json:"slack_approvers,omitzero" doc:"Has the Slack app write to each approver."`
}

// Sends reports whether the target tells anybody.
func (t Target) Sends() bool {
	return t.Webhook != "" || t.Email != "" || t.SlackChannel != "" || t.SlackApprovers
}

// WebhookFormat returns the format that was named, or else slack for an address that looks like an incoming webhook.
func (t Target) WebhookFormat() Format {
	if t.Format != "" {
		return t.Format
	}
	if u, err := url.Parse(t.Webhook); err == nil &&
		(strings.HasPrefix(u.Hostname(), "hooks.slack") || strings.HasPrefix(u.Path, "/services/")) {
		return FormatSlack
	}
	return FormatJSON
}

func (t Target) urls() []string { return given(t.Webhook) }

func ruleURLs(rules []policy.Rule) (urls []string) {
	for _, rule := range rules {
		for _, action := range rule.Actions {
			if action.Webhook != nil {
				urls = append(urls, given(action.Webhook.URL)...)
			}
		}
	}
	return urls
}

// given returns the texts that are not empty.
func given(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}
