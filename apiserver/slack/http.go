package slack

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"
	"github.com/slack-go/slack"

	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/fault"
)

// Path is the app's request URL.
const Path = "/slack/interactions"

const maxRequest = 1 << 20

var (
	errUnsigned   = fault.New(fault.Unauthenticated, "bad_signature", "The request does not carry a current signature from Slack.")
	errTooLarge   = fault.New(fault.TooLarge, "too_large", "The request is cut off, or larger than 1 MiB.")
	errUnreadable = fault.New(fault.Malformed, "malformed", "The request has no payload that can be read.")
)

// Handle serves Path. The signature is the request's only credential.
func (h *Clicks) Handle(c *gin.Context) {
	in, err := h.verified(c)
	var ack *slack.ViewSubmissionResponse
	if err == nil {
		ack, err = h.interact(c.Request.Context(), in)
	}
	switch {
	case err != nil:
		problem.Abort(c, err)
	case ack != nil:
		c.JSON(http.StatusOK, ack)
	default:
		c.Status(http.StatusOK)
	}
}

func (h *Clicks) verified(c *gin.Context) (*slack.InteractionCallback, error) {
	verifier, err := slack.NewSecretsVerifier(c.Request.Header, h.app.SigningSecret)
	if err != nil {
		return nil, errUnsigned
	}
	body, err := io.ReadAll(io.TeeReader(http.MaxBytesReader(c.Writer, c.Request.Body, maxRequest), &verifier))
	if err != nil {
		return nil, errTooLarge
	}
	if verifier.Ensure() != nil {
		return nil, errUnsigned
	}
	in := new(slack.InteractionCallback)
	// slack-go's types are written for encoding/json.
	if form, err := url.ParseQuery(string(body)); err != nil || json.Unmarshal([]byte(form.Get("payload")), in) != nil {
		return nil, errUnreadable
	}
	return in, nil
}
