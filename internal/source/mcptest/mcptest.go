// Package mcptest is an MCP server on loopback for tests. It serves the tools that it is given and records every call.
package mcptest

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
)

// Annotations that give a tool its behaviour. A tool without any is a delete.
const (
	Read  = `{"readOnlyHint":true}`
	Write = `{"destructiveHint":false}`
)

// Tool is one tool. Its schemas and annotations are JSON text, and all but the name is optional.
type Tool struct {
	Name, Description                      string
	InputSchema, OutputSchema, Annotations string

	// Handle returns the tool's result as JSON text. The default is Echo.
	Handle func(ctx context.Context, call *Call) string
}

// Call is one tools/call as it arrived.
type Call struct {
	Tool      string
	Arguments string // the exact JSON text
	Header    http.Header

	server        *Server
	stream        *stream
	progressToken jsontext.Value
}

// Echo answers with the call's arguments, as structured content and as its text twin.
func Echo(_ context.Context, call *Call) string { return Structured(call.Arguments) }

// Drop closes the connection without an answer, as a server does that dies after acting.
func Drop(context.Context, *Call) string { panic(http.ErrAbortHandler) }

// Text returns a result that holds one text.
func Text(text string) string { return string(mcpwire.TextResult(text, false)) }

// Failure returns a result that reports the tool's own failure.
func Failure(text string) string { return string(mcpwire.TextResult(text, true)) }

// Structured returns a result that holds a JSON object, and its text twin.
func Structured(object string) string {
	return string(mcpwire.With(mcpwire.TextResult(object, false), `"structuredContent":`+object))
}

// Server speaks revision 2025-11-25 over streamable HTTP, with sessions.
type Server struct {
	// URL is the endpoint, for a source's url.
	URL string

	mu        sync.Mutex
	tools     []Tool
	calls     []Call
	sessions  map[string]bool
	listeners map[chan struct{}]bool
	questions map[string]chan *mcpwire.Message
}

// New starts a server that stops with the test.
func New(tb testing.TB, tools ...Tool) *Server {
	tb.Helper()
	s := &Server{
		tools:     tools,
		sessions:  map[string]bool{},
		listeners: map[chan struct{}]bool{},
		questions: map[string]chan *mcpwire.Message{},
	}
	listener := httptest.NewServer(s)
	tb.Cleanup(func() {
		_ = listener.Config.Close() // Close alone would wait for open streams
		listener.Close()
	})
	s.URL = listener.URL + "/mcp"
	return s
}

// Calls returns the calls so far, oldest first. A call is recorded before its handler runs.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// SetTools replaces the tools and tells connected clients.
func (s *Server) SetTools(tools ...Tool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = tools
	for listener := range s.listeners {
		select {
		case listener <- struct{}{}:
		default:
		}
	}
}

// ForgetSessions does what a restart does to sessions: each is answered with 404 from now on.
func (s *Server) ForgetSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sessions)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m, err := mcpwire.Parse(body)
	out := &stream{w: w}

	s.mu.Lock()
	if m.Method == "initialize" {
		session := rand.Text()
		s.sessions[session] = true
		w.Header().Set(mcpwire.HeaderSession, session)
	}
	session := r.Header.Get(mcpwire.HeaderSession)
	known, tools, question := s.sessions[session], s.tools, s.questions[string(m.ID)]
	s.mu.Unlock()

	switch {
	case m.Method == "initialize":
		out.answer(m, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"mcptest","version":"1"}}`)
	case session == "":
		http.Error(w, "no session", http.StatusBadRequest)
	case !known:
		http.Error(w, "unknown session", http.StatusNotFound)
	case r.Method == http.MethodGet:
		s.announceChanges(r.Context(), out)
	case r.Method == http.MethodDelete:
	case err != nil:
		http.Error(w, "not JSON-RPC", http.StatusBadRequest)
	case !m.IsRequest():
		if question != nil {
			question <- m
		}
		w.WriteHeader(http.StatusAccepted)
	case m.Method == "tools/list":
		out.answer(m, list(tools))
	case m.Method == "tools/call":
		s.call(r, m, tools, out)
	default:
		out.refuse(m, mcpwire.CodeMethodNotFound, "method not found")
	}
}

func list(tools []Tool) string {
	listed := make([]mcpwire.Object, len(tools))
	for i, tool := range tools {
		listed[i] = mcpwire.Object{
			"name":        mcpwire.JSON(tool.Name),
			"description": mcpwire.JSON(tool.Description),
			"inputSchema": jsontext.Value(`{"type":"object"}`),
		}
		for name, text := range map[string]string{"inputSchema": tool.InputSchema, "outputSchema": tool.OutputSchema, "annotations": tool.Annotations} {
			if text != "" {
				listed[i][name] = jsontext.Value(text)
			}
		}
	}
	return `{"tools":` + string(mcpwire.JSON(listed)) + `}`
}

func (s *Server) call(r *http.Request, m *mcpwire.Message, tools []Tool, out *stream) {
	var params struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      mcpwire.Object `json:"_meta"`
	}
	params.Arguments = jsontext.Value("{}")
	err := json.Unmarshal(m.Params, &params)
	call := Call{
		Tool: params.Name, Arguments: string(params.Arguments), Header: r.Header.Clone(),
		server: s, stream: out, progressToken: params.Meta["progressToken"],
	}
	s.mu.Lock()
	s.calls = append(s.calls, call)
	s.mu.Unlock()

	i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == params.Name })
	switch {
	case err != nil || i < 0:
		out.refuse(m, mcpwire.CodeInvalidParams, "unknown tool")
	case tools[i].Handle == nil:
		out.answer(m, Echo(r.Context(), &call))
	default:
		out.answer(m, tools[i].Handle(r.Context(), &call))
	}
}

func (s *stream) answer(request *mcpwire.Message, result string) {
	s.write(&mcpwire.Message{ID: request.ID, Result: jsontext.Value(result)})
}

func (s *stream) refuse(request *mcpwire.Message, code int64, why string) {
	s.write(&mcpwire.Message{ID: request.ID, Error: &source.RPCError{Code: code, Message: why}})
}
