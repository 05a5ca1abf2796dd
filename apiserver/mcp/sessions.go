package mcp

import (
	"context"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

const (
	maxSessionID = 128

	// maxLevels bounds the sessions whose log level is remembered, since most clients never end theirs.
	maxLevels = 10_000
)

// logLevels are those of MCP, lowest first.
var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// sessionKey includes the key, so that a session id is of no use to another.
type sessionKey struct{ keyID, id string }

type requestKey struct {
	sessionKey
	request string
}

// sessions is what this replica remembers of its clients. Losing it loses no call.
type sessions struct {
	mu      sync.Mutex
	levels  map[sessionKey]string
	running map[requestKey]context.CancelFunc
}

// begin lets the session's client cancel a request until done is called, and returns the session's log level.
func (s *sessions) begin(session sessionKey, id jsontext.Value, cancel context.CancelFunc) (level string, done func()) {
	if session.id == "" {
		return "", cancel // two clients with one key may use the same request id
	}
	key := requestKey{session, string(id)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		s.running = map[requestKey]context.CancelFunc{}
	}
	s.running[key] = cancel
	return s.levels[session], func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, key)
	}
}

func (s *sessions) cancel(session sessionKey, id jsontext.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.running[requestKey{session, string(id)}]; cancel != nil {
		cancel()
	}
}

func (s *sessions) setLevel(session sessionKey, level string) error {
	if !slices.Contains(logLevels, level) {
		return refusal(mcpwire.CodeInvalidParams, "level must be one of %v.", logLevels)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.levels == nil {
		s.levels = map[sessionKey]string{}
	}
	for other := range s.levels {
		if len(s.levels) < maxLevels {
			break
		}
		delete(s.levels, other)
	}
	s.levels[session] = level
	return nil
}

func (s *sessions) end(session sessionKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.levels, session)
}
