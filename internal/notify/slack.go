package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/slack-go/slack"

	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
	"github.com/holdpoint/holdpoint/internal/store"
)

// blocks lays a note out for Slack. Anything that somebody else chose is plain text.
func (w *wording) blocks(buttons ...slack.BlockElement) []slack.Block {
	blocks := []slack.Block{slackapp.Section(w.Title)}
	if w.Text != "" {
		blocks = append(blocks, slackapp.Section(w.Text))
	}
	var fields []*slack.TextBlockObject
	for _, f := range w.Facts {
		fields = append(fields, slackapp.Plain(f.Label+": "+f.Value))
	}
	for _, l := range w.Listed {
		blocks = append(blocks, slack.NewSectionBlock(nil, []*slack.TextBlockObject{slackapp.Plain(l.Text), slackapp.Link("Open", l.URL)}, nil))
	}
	if fields != nil {
		blocks = append(blocks, slack.NewSectionBlock(nil, fields, nil))
	}
	if buttons != nil {
		return append(blocks, slack.NewActionBlock("", buttons...))
	}
	return append(blocks, slack.NewSectionBlock(slackapp.Link(w.Open.Text, w.Open.URL), nil, nil))
}

func (w *wording) message(buttons ...slack.BlockElement) slack.MsgOption {
	return slack.MsgOptionCompose(slack.MsgOptionText(w.Title, true), slack.MsgOptionBlocks(w.blocks(buttons...)...),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMarkdown())
}

// postToSlackWebhook posts a link and no button, because such a message can never be updated.
func (s *Service) postToSlackWebhook(ctx context.Context, r route, n *note) *failure {
	w := n.wording()
	return slackFailure(slack.PostWebhookCustomHTTPContext(ctx, r.address, s.clients[r.private].Standard(), &slack.WebhookMessage{
		Text: slackapp.Plain(w.Title).Text, Blocks: &slack.Blocks{BlockSet: w.blocks()}, UnfurlLinks: new(false),
	}))
}

func (s *Service) postAsSlackApp(ctx context.Context, r route, n *note) (posted store.SlackMessage, _ *failure) {
	var err error
	to := r.address
	if r.medium == SlackDirect {
		if to, err = s.slack.UserID(ctx, r.address); err != nil {
			return posted, slackFailure(err)
		}
	}
	w := n.wording()
	var buttons []slack.BlockElement
	if len(n.items) == 1 {
		if g := n.items[0]; g.InSlack {
			buttons = append(buttons, slack.NewButtonBlockElement(slackapp.ActionReview, g.ID, slackapp.Plain("Review")).WithStyle(slack.StylePrimary))
		}
		buttons = append(buttons, slack.NewButtonBlockElement(slackapp.ActionOpen, "", slackapp.Plain(w.Open.Text)).WithURL(w.Open.URL))
	}
	posted.Channel, posted.TS, err = s.slack.API.PostMessageContext(ctx, to, w.message(buttons...))
	return posted, slackFailure(err)
}

// updateMessages rewrites, without buttons, the messages that showed an ended gate. A digest waits for its last gate.
func (s *Service) updateMessages(ctx context.Context, t *turn, n *store.Notice) error {
	messages, err := s.store.OutdatedMessages(ctx, n.GateID, n.Destination)
	if len(messages) > 0 {
		t.gates, err = s.gates.Notices(ctx, n.GateID)
	}
	if t.gates[n.GateID] == nil || s.slack == nil {
		t.dropped = append(t.dropped, n)
		return err
	}
	t.carried, t.medium = append(t.carried, n), SlackChannel
	sending, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	for _, m := range messages {
		w := item{t.gates[n.GateID], n.Occasion}.wording()
		if m.Gates > 1 {
			w = &wording{Title: fmt.Sprintf("%d calls were waiting in Holdpoint. None of them still is.", m.Gates), Open: link{"Open Approvals", s.inboxURL}}
		}
		_, _, _, err := s.slack.API.UpdateMessageContext(sending, m.Channel, m.TS, w.message())
		// A message that somebody has deleted offers no buttons either.
		if err != nil && slackapp.Code(err) != "message_not_found" {
			t.failure = slackFailure(err)
			return nil
		}
		if err := s.store.ForgetMessage(ctx, m.SlackMessage); err != nil {
			return err
		}
	}
	return nil
}

func slackFailure(err error) *failure {
	if err == nil {
		return nil
	}
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return refusedWith(http.StatusTooManyRequests, limited.RetryAfter)
	}
	if refused, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return refusedWith(refused.Code, 0)
	}
	if errors.Is(err, slackapp.ErrNotMember) {
		return &failure{cause: err.Error(), final: true}
	}
	if code := slackapp.Code(err); code != "" {
		return &failure{cause: "Slack answered " + code}
	}
	return unreachable(err)
}
