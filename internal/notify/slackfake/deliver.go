package slackfake

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"
)

// Post delivers an interaction to the app's address, signed with the secret as of a time, and returns the status.
func (s *Server) Post(address string, i Interaction, secret string, at time.Time) int {
	s.tb.Helper()
	body, timestamp := url.Values{"payload": {i.Payload}}.Encode(), strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%s:%s", timestamp, body)
	req, err := http.NewRequestWithContext(s.tb.Context(), http.MethodPost, address, strings.NewReader(body))
	require.NoError(s.tb, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("X-Slack-Request-Timestamp", timestamp)
	req.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
	resp, err := http.DefaultClient.Do(req)
	require.NoError(s.tb, err)
	defer resp.Body.Close()
	ack, err := io.ReadAll(resp.Body)
	require.NoError(s.tb, err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acknowledge(i, ack)
	return resp.StatusCode
}

// Push delivers an interaction over Socket Mode once the app has connected, and waits for its acknowledgement.
func (s *Server) Push(i Interaction) {
	s.tb.Helper()
	var envelope string
	s.until("a Socket Mode connection", func() bool {
		envelope = s.newID("envelope")
		return s.socket != nil && s.socket.WriteMessage(websocket.TextMessage, fmt.Appendf(nil,
			`{"type": "interactive", "envelope_id": %q, "accepts_response_payload": true, "payload": %s}`, envelope, i.Payload)) == nil
	})
	s.until("an acknowledgement", func() bool {
		ack, acknowledged := s.acks[envelope]
		s.acknowledge(i, ack)
		return acknowledged
	})
}

// Disconnect asks the app to open a new connection, as Slack does every few hours.
func (s *Server) Disconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.socket.WriteMessage(websocket.TextMessage, []byte(`{"type": "disconnect", "reason": "refresh_requested"}`))
	s.socket = nil
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	s.mu.Lock()
	s.socket, err = conn, conn.WriteMessage(websocket.TextMessage, []byte(`{"type": "hello", "num_connections": 1}`))
	s.mu.Unlock()
	for err == nil {
		var ack struct {
			Envelope string         `json:"envelope_id"`
			Payload  jsontext.Value `json:"payload"`
		}
		var frame []byte
		if _, frame, err = conn.ReadMessage(); err == nil && json.Unmarshal(frame, &ack) == nil {
			s.mu.Lock()
			s.acks[ack.Envelope] = ack.Payload
			s.mu.Unlock()
		}
	}
}
