// Package modeltest is a scripted stand-in for an OpenAI-compatible chat endpoint. No test talks to a real model.
//
// It is as strict as real endpoints are about the key, and about tool calls having valid arguments and an answer each.
package modeltest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sashabaranov/go-openai"
)

// Key is the API key that the server takes.
const Key = "scripted-model-key"

// Reply is one scripted answer.
type Reply struct {
	// Status, if set, refuses the request with a body that quotes the conversation.
	Status int

	Text string

	// Calls are each a tool's name, a space, and the text of its arguments.
	Calls []string

	// Stall, if set, holds the stream after the first word until it is closed.
	Stall <-chan struct{}

	// BreakOff ends the stream without saying that the reply is finished. Finish replaces the reason that it gives.
	BreakOff bool
	Finish   openai.FinishReason
}

// Request is what the server was asked.
type Request struct {
	Model    string `json:"model"`
	Stream   bool   `json:"stream"`
	Messages []struct {
		Role       string            `json:"role"`
		Content    string            `json:"content"`
		ToolCallID string            `json:"tool_call_id"`
		ToolCalls  []openai.ToolCall `json:"tool_calls"`
	} `json:"messages"`
	Tools jsontext.Value `json:"tools"`
}

// Server answers from its script. With none left, it makes a call for each line of the user's that reads
// "call TOOL ARGUMENTS", and otherwise says "Heard: " and the messages since its last.
// Outside a test, the zero Server is a handler.
type Server struct {
	// URL is what comes before /chat/completions, and Config is an agent's model as YAML.
	URL, Config string

	tb       testing.TB
	mu       sync.Mutex
	script   []Reply
	requests []*Request
}

// New starts a server that stops with the test.
func New(tb testing.TB) *Server {
	s := &Server{tb: tb}
	listener := httptest.NewServer(s)
	tb.Cleanup(listener.Close)
	s.URL = listener.URL + "/v1"
	s.Config = fmt.Sprintf(`{url: %q, name: scripted, api_key: %s}`, s.URL, Key)
	return s
}

// Script adds replies for the next requests.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Requests returns the requests so far.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := new(Request)
	if json.UnmarshalRead(r.Body, request) != nil {
		http.Error(w, "not JSON", http.StatusBadRequest)
		return
	}
	if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+Key || !request.wellFormed() {
		if s.tb != nil {
			s.tb.Errorf("the model got a request that a real endpoint would refuse: %+v", request)
		}
		http.Error(w, "bad request", http.StatusBadRequest)
		return
	}
	reply := s.next(request)
	if reply.Status != 0 {
		w.Header().Set("Retry-After", "1")
		http.Error(w, fmt.Sprintf(`{"error": {"message": %q}}`, request.Messages[len(request.Messages)-1].Content), reply.Status)
		return
	}
	reply.stream(w, r, len(request.Messages))
}

func (r *Request) wellFormed() bool {
	var unanswered []string
	for _, m := range r.Messages {
		if m.Role == openai.ChatMessageRoleTool && m.Content != "" && len(unanswered) > 0 && unanswered[0] == m.ToolCallID {
			unanswered = unanswered[1:]
		} else if m.Role == openai.ChatMessageRoleTool || len(unanswered) > 0 {
			return false
		}
		for _, call := range m.ToolCalls {
			if unanswered = append(unanswered, call.ID); !jsontext.Value(call.Function.Arguments).IsValid() {
				return false
			}
		}
	}
	return r.Model == "scripted" && r.Stream && len(r.Messages) > 0 && len(unanswered) == 0
}

func (s *Server) next(request *Request) (reply Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests = append(s.requests, request); len(s.script) > 0 {
		reply, s.script = s.script[0], s.script[1:]
		return reply
	}
	var heard []string
	for _, m := range request.Messages {
		if m.Role != openai.ChatMessageRoleTool {
			heard = nil
		}
		if m.Role != openai.ChatMessageRoleAssistant {
			heard = append(heard, m.Content)
		}
	}
	for line := range strings.Lines(heard[0]) {
		if call, ok := strings.CutPrefix(strings.TrimSpace(line), "call "); ok {
			reply.Calls = append(reply.Calls, call)
		}
	}
	if reply.Calls == nil {
		reply.Text = "Heard: " + strings.Join(heard, " | ")
	}
	return reply
}

// stream sends the text word by word, and each call's arguments in two pieces.
func (reply *Reply) stream(w http.ResponseWriter, r *http.Request, serial int) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta openai.ChatCompletionStreamChoiceDelta, finish openai.FinishReason) {
		data, _ := json.Marshal(map[string][]openai.ChatCompletionStreamChoice{"choices": {{Delta: delta, FinishReason: finish}}})
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		if send(openai.ChatCompletionStreamChoiceDelta{Content: word}, ""); reply.Stall != nil {
			select {
			case <-reply.Stall:
			case <-r.Context().Done():
				return
			}
		}
	}
	finish := openai.FinishReasonStop
	for i, call := range reply.Calls {
		name, arguments, _ := strings.Cut(call, " ")
		half := len(arguments) / 2
		for _, part := range []openai.ToolCall{
			{Index: &i, ID: fmt.Sprint("call_", serial, "_", i), Function: openai.FunctionCall{Name: name, Arguments: arguments[:half]}},
			{Index: &i, Function: openai.FunctionCall{Arguments: arguments[half:]}},
		} {
			send(openai.ChatCompletionStreamChoiceDelta{ToolCalls: []openai.ToolCall{part}}, "")
		}
		finish = openai.FinishReasonToolCalls
	}
	if !reply.BreakOff {
		send(openai.ChatCompletionStreamChoiceDelta{}, cmp.Or(reply.Finish, finish))
		_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
	}
}
