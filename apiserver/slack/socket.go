package slack

import (
	"context"
	"log/slog"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
)

// connectAgainAfter follows a failure that slack-go does not retry by itself, such as a revoked token.
const connectAgainAfter = 30 * time.Second

// listen keeps a Socket Mode connection until ctx ends. Slack gives each interaction to one of the replicas.
func (h *Clicks) listen(ctx context.Context) {
	for ctx.Err() == nil {
		err := h.connect(ctx)
		if ctx.Err() == nil {
			// The error's own text can hold the socket's address, which is a credential.
			slog.Warn("Slack refuses a Socket Mode connection; check --slack-app-token", "code", slackapp.Code(err))
		}
		loop.Sleep(ctx, connectAgainAfter)
	}
}

func (h *Clicks) connect(ctx context.Context) error {
	client, ended := socketmode.New(h.app.API), make(chan error, 1)
	go func() { ended <- client.RunContext(ctx) }()
	for failing := false; ; {
		select {
		case err := <-ended:
			return err
		case event := <-client.Events:
			if event.Type == socketmode.EventTypeConnectionError && !failing && ctx.Err() == nil {
				slog.Warn("Slack cannot be reached over Socket Mode; trying again")
			}
			failing = event.Type == socketmode.EventTypeConnectionError || failing && event.Type != socketmode.EventTypeConnected
			if event.Request != nil && event.Request.EnvelopeID != "" {
				go h.acknowledge(ctx, client, event)
			}
		}
	}
}

func (h *Clicks) acknowledge(ctx context.Context, client *socketmode.Client, event socketmode.Event) {
	var payload any
	if in, ok := event.Data.(slack.InteractionCallback); ok {
		ack, err := h.interact(ctx, &in)
		if err != nil && fault.KindOf(err) == 0 {
			// Without an acknowledgement, Slack tells the person that it did not work.
			slog.Error("a click in Slack could not be handled", "error", err)
			return
		}
		if ack != nil {
			payload = ack
		}
	}
	if client.AckCtx(ctx, event.Request.EnvelopeID, payload) != nil && ctx.Err() == nil {
		slog.Warn("a click in Slack could not be acknowledged")
	}
}
