package notify

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/notify/notice"
	"github.com/holdpoint/holdpoint/internal/webhook"
)

// maxReply is how much of a reply is read, only so that its connection can be used again.
const maxReply = 64 << 10

// event is the envelope of Standard Webhooks.
type event[T any] struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      T         `json:"data"`
}

type waiting struct {
	Workspace string `json:"workspace"`
	URL       string `json:"url"`
	Gates     []item `json:"gates"`
}

func (n *note) json(medium Medium) ([]byte, error) {
	data := waiting{n.workspace, n.inboxURL, n.items}
	switch {
	case len(n.items) == 0:
		return json.Marshal(event[waiting]{"test", n.at, data})
	case medium == Callback:
		return json.Marshal(event[notice.Outcome]{"call.ended", n.at, n.items[0].Outcome})
	}
	return json.Marshal(event[waiting]{"gates.waiting", n.at, data})
}

func (s *Service) postJSON(ctx context.Context, r route, n *note) *failure {
	body, err := n.json(r.medium)
	if err != nil {
		return unreachable(err)
	}
	req, err := webhook.NewRequest(ctx, r.address, r.secret, n.id, body)
	if err != nil {
		return &failure{cause: "the address or the secret is not valid"}
	}
	resp, err := s.clients[r.private].Do(req) //nolint:bodyclose // ReadBody closes it.
	if err != nil {
		return unreachable(err)
	}
	_, _ = netguard.ReadBody(resp, maxReply)
	if resp.StatusCode < http.StatusOK || resp.StatusCode >= http.StatusMultipleChoices {
		return refusedWith(resp.StatusCode, retryAfter(resp.Header))
	}
	return nil
}
