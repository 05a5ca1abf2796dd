package mcptest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

// stream is one HTTP reply. It is plain JSON unless something comes before the response.
type stream struct {
	w      http.ResponseWriter
	events bool
}

func (s *stream) write(m *mcpwire.Message) {
	if !s.events && m.IsResponse() {
		s.w.Header().Set("Content-Type", "application/json")
		_, _ = s.w.Write(m.Encode())
		return
	}
	s.event(fmt.Sprintf("data: %s", m.Encode()))
}

func (s *stream) event(text string) {
	s.events = true
	s.w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(s.w, "%s\n\n", text)
	_ = http.NewResponseController(s.w).Flush()
}

func (s *Server) announceChanges(ctx context.Context, out *stream) {
	changed := make(chan struct{}, 1)
	s.mu.Lock()
	s.listeners[changed] = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, changed)
	}()

	out.event(": open")
	for {
		select {
		case <-changed:
			out.write(&mcpwire.Message{Method: "notifications/tools/list_changed"})
		case <-ctx.Done():
			return
		}
	}
}

// Progress reports progress, if the client asked for it.
func (c *Call) Progress(done, total int, message string) {
	if c.progressToken != nil {
		c.stream.write(&mcpwire.Message{Method: "notifications/progress", Params: fmt.Appendf(nil,
			`{"progressToken":%s,"progress":%d,"total":%d,"message":%s}`, c.progressToken, done, total, mcpwire.JSON(message))})
	}
}

// Log sends a log line at a level such as "info".
func (c *Call) Log(level, text string) {
	c.stream.write(&mcpwire.Message{Method: "notifications/message", Params: mcpwire.JSON(map[string]string{"level": level, "data": text})})
}

// Elicit asks for a form, and returns the answer as JSON text, such as {"action":"accept","content":{"a":1}}.
// It returns nothing when the client refuses or goes away.
func (c *Call) Elicit(ctx context.Context, message, schema string) string {
	id, answer := mcpwire.JSON(rand.Text()), make(chan *mcpwire.Message, 1)
	c.server.mu.Lock()
	c.server.questions[string(id)] = answer
	c.server.mu.Unlock()

	c.stream.write(&mcpwire.Message{ID: id, Method: "elicitation/create", Params: mcpwire.JSON(mcpwire.Object{
		"message":         mcpwire.JSON(message),
		"requestedSchema": jsontext.Value(schema),
	})})
	select {
	case m := <-answer:
		return string(m.Result)
	case <-ctx.Done():
		return ""
	}
}
