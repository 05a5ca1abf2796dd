package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/webhook"
	"github.com/holdpoint/holdpoint/policy"
)

const maxWebhookReply = 64 << 10

// webhookQuestion is the body that a rule's webhook gets.
type webhookQuestion struct {
	Type      string           `json:"type"`
	CallID    string           `json:"call_id"`
	Workspace string           `json:"workspace"`
	User      string           `json:"user"`
	Agent     string           `json:"agent"`
	Server    string           `json:"server"`
	Source    string           `json:"source"`
	Tool      string           `json:"tool"`
	Behaviour policy.Behaviour `json:"behaviour"`
	Tier      policy.Tier      `json:"tier"`
	ThreadID  string           `json:"thread_id,omitempty"`
	Rule      string           `json:"rule"`
	Approved  bool             `json:"approved"`
	Arguments jsontext.Value   `json:"arguments"`
}

// askWebhook returns a webhook's reply. Any failure is the zero reply, which denies.
func (s *Service) askWebhook(ctx context.Context, a *admission, call *policy.WebhookCall) policy.WebhookReply {
	reply, err := s.postWebhook(ctx, a, call)
	if err != nil {
		slog.Warn("a rule's webhook failed", "call", a.row.ID, "rule", call.Rule.String(), "error", err)
		return policy.WebhookReply{}
	}
	return reply
}

func (s *Service) postWebhook(ctx context.Context, a *admission, call *policy.WebhookCall) (reply policy.WebhookReply, err error) {
	body, err := encode(&webhookQuestion{
		Type: "call.admission", CallID: a.row.ID, Workspace: a.row.Workspace, User: a.row.Requester, Agent: a.row.Agent,
		Server: a.row.Server, Source: a.row.Source, Tool: a.row.Tool, Behaviour: a.tool.Behaviour(), Tier: a.tool.Tier(),
		ThreadID: a.row.ThreadID, Rule: call.Rule.Rule, Approved: a.facts.Approved, Arguments: call.Arguments,
	})
	if err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, call.Webhook.Timeout.Std())
	defer cancel()
	req, err := webhook.NewRequest(ctx, call.Webhook.URL, call.Webhook.Secret, id.New("msg"), body)
	if err != nil {
		return reply, err
	}
	private := a.server.MayReachPrivate(call.Webhook.URL)
	if call.Rule.On == policy.OnSource {
		private = a.tool.Source.MayReachPrivate(call.Webhook.URL)
	}
	resp, err := s.webhooks[private].Do(req)
	if err != nil {
		return reply, err
	}
	text, err := netguard.ReadBody(resp, maxWebhookReply)
	switch {
	case err != nil:
		return reply, err
	case resp.StatusCode/100 != 2:
		return reply, fmt.Errorf("it answered with status %d", resp.StatusCode)
	case json.Unmarshal(text, &reply) != nil:
		return reply, errors.New("its reply is not a JSON object with a decision")
	}
	return reply, nil
}
