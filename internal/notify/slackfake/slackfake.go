// Package slackfake stands in for Slack in tests: incoming webhooks, the Web API methods that Holdpoint calls,
// clicks and Socket Mode. It is strict. A request that breaks one of Slack's documented limits fails the test,
// and a second post to a channel within a second gets 429.
package slackfake

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"
)

// The app's credentials and team, and the secret part of every webhook's address.
const (
	BotToken      = "xoxb-fake"
	AppToken      = "xapp-fake"
	SigningSecret = "fake-signing-secret"
	Team          = "T0HOME"
	WebhookSecret = "s3cr3tpath"
)

const patience = 90 * time.Second

// Server is one Slack workspace.
type Server struct {
	// APIURL is the base of the Web API.
	APIURL string

	tb  testing.TB
	url string

	mu       sync.Mutex
	received bytes.Buffer
	messages []*Message
	lastPost map[string]time.Time
	refusals []refusal
	tooSoon  int
	users    []User
	triggers map[string]trigger
	modals   map[string]*Modal
	socket   *websocket.Conn
	acks     map[string]jsontext.Value
	serial   int
}

// Message is a message as it now stands.
type Message struct {
	Surface
	Channel, TS string
	Updates     int

	byApp bool
}

type refusal struct{ status, seconds int }

// New starts a server that stops with the test.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{
		tb: tb, lastPost: map[string]time.Time{}, triggers: map[string]trigger{}, modals: map[string]*Modal{}, acks: map[string]jsontext.Value{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /services/"+Team+"/{channel}/"+WebhookSecret, s.locked(s.incoming))
	mux.HandleFunc("POST /api/{method}", s.locked(s.call))
	mux.HandleFunc("GET /socket", s.serveSocket)
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	s.url, s.APIURL = server.URL, server.URL+"/api/"
	return s
}

// Webhook returns the address of an incoming webhook that posts to the channel.
func (s *Server) Webhook(channel string) string {
	return s.url + "/services/" + Team + "/" + channel + "/" + WebhookSecret
}

// Messages returns a channel's messages, oldest first. The channel of direct messages is DirectTo's.
func (s *Server) Messages(channel string) (messages []Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.messages {
		if m.Channel == channel {
			messages = append(messages, *m)
		}
	}
	return messages
}

// Await returns the first message of the channel that shows the text, once there is one.
func (s *Server) Await(channel, text string) (found Message) {
	s.tb.Helper()
	s.until(fmt.Sprintf("a message in %s with %q", channel, text), func() bool {
		i := slices.IndexFunc(s.messages, func(m *Message) bool { return m.Channel == channel && m.Shows(text) })
		if i >= 0 {
			found = *s.messages[i]
		}
		return i >= 0
	})
	return found
}

// Received returns the bodies of all requests, with forms decoded.
func (s *Server) Received() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.received.String()
}

// Refuse answers one more post or update with the status, and with a Retry-After unless seconds is zero.
func (s *Server) Refuse(status, seconds int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals = append(s.refusals, refusal{status, seconds})
}

// TooSoon counts the posts that came within a second of the channel's last, or within a Retry-After.
func (s *Server) TooSoon() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tooSoon
}

// until waits for a condition, which is checked under the lock.
func (s *Server) until(what string, condition func() bool) {
	s.tb.Helper()
	require.Eventually(s.tb, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return condition()
	}, patience, 20*time.Millisecond, "Slack never got %s", what)
}

func (s *Server) locked(handle func(http.ResponseWriter, *http.Request, []byte)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.received.Write(body)
		handle(w, r, body)
	}
}

func (s *Server) incoming(w http.ResponseWriter, r *http.Request, body []byte) {
	var post struct {
		Text   string         `json:"text"`
		Blocks jsontext.Value `json:"blocks"`
	}
	err := json.Unmarshal(body, &post)
	surface, invalid := readMessage(post.Text, post.Blocks)
	if err != nil || invalid != nil || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		s.tb.Errorf("Slack refuses a post to a webhook: %v %v", err, invalid)
		http.Error(w, "invalid_blocks", http.StatusBadRequest)
		return
	}
	if channel := r.PathValue("channel"); s.admit(w, channel) {
		s.add(channel, surface)
		_, _ = io.WriteString(w, "ok")
	}
}

// admit applies the channel's rate and the refusals that the test asked for.
func (s *Server) admit(w http.ResponseWriter, channel string) bool {
	if wait := time.Until(s.lastPost[channel].Add(time.Second)); wait > 0 {
		s.tooSoon++
		refusal{http.StatusTooManyRequests, int(wait.Seconds()) + 1}.write(w)
		return false
	}
	if len(s.refusals) > 0 {
		s.refusals[0].write(w)
		s.lastPost[channel] = time.Now().Add(time.Duration(s.refusals[0].seconds-1) * time.Second)
		s.refusals = s.refusals[1:]
		return false
	}
	s.lastPost[channel] = time.Now()
	return true
}

func (r refusal) write(w http.ResponseWriter) {
	if r.seconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(r.seconds))
	}
	w.WriteHeader(r.status)
}

func (s *Server) add(channel string, surface Surface) *Message {
	m := &Message{Surface: surface, Channel: channel, TS: s.newID("1700000000.")}
	s.messages = append(s.messages, m)
	return m
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%06d", prefix, s.serial)
}
