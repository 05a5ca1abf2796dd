// Package webhook builds POST requests that are signed as Standard Webhooks.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/holdpoint/holdpoint/internal/netguard"
)

// Signer returns the signer for a secret: the decoded bytes of one that starts with whsec_, else the text itself.
func Signer(secret string) (*standardwebhooks.Webhook, error) {
	if !strings.HasPrefix(secret, "whsec_") {
		return standardwebhooks.NewWebhookRaw([]byte(secret))
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New("a secret that starts with whsec_ must go on in base64")
	}
	return signer, nil
}

// NewRequest returns a POST of a JSON body. It is signed unless secret is empty. Retries keep their messageID.
func NewRequest(ctx context.Context, url, secret, messageID string, body []byte) (*http.Request, error) {
	req, err := netguard.NewRequest(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(standardwebhooks.HeaderWebhookID, messageID)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if secret == "" {
		return req, nil
	}
	signer, err := Signer(secret)
	if err != nil {
		return nil, err
	}
	signature, err := signer.Sign(messageID, now, body)
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return req, err
}
