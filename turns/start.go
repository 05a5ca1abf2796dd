package turns

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	maxMessage    = 1 << 20
	maxIdentifier = 255
	maxOpenTurns  = 200
)

var (
	errNotACall = fault.New(fault.Invalid, "tool_call_expected",
		`This message must be one tool call, as JSON: {"tool": "source__name", "arguments": {}}. Only an agent with a model takes plain text.`)
	errNoServer      = fault.New(fault.Invalid, "server_required", "Give the agent a server, or use a key that reaches exactly one.")
	errEmpty         = fault.New(fault.Invalid, "empty_message", "The message is empty.")
	errTooLong       = fault.New(fault.TooLarge, "too_long", "The message is longer than %d MiB.", maxMessage>>20)
	errMessageReused = fault.New(fault.Invalid, "message_id_reused", "This message id names an earlier message with other content.")
	errTooManyTurns  = fault.New(fault.TooMany, "too_many_turns", "This key already has %d open turns.", maxOpenTurns)
)

// Message is what a caller says to its agent.
type Message struct {
	// ID is the caller's own name for the message. Sending it again in the thread returns the turn that it began.
	ID string

	// ThreadID may be empty, to begin a thread.
	ThreadID string
	Door     policy.Door

	// Server replaces the agent's. It may be empty.
	Server string
	Text   string

	// Direct says that Text is a ToolCall even if the agent has a model.
	Direct bool
}

// ToolCall is the JSON of a message that is itself a call.
type ToolCall struct {
	Server    string         `json:"server,omitempty"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
}

// Start stores a turn, which then runs whatever becomes of the request.
func (s *Service) Start(ctx context.Context, caller *snapshot.Caller, m *Message) (*Turn, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	row := store.Turn{
		ID: id.New("turn"), Workspace: caller.Workspace.Name, KeyID: caller.Key.ID, Agent: caller.Agent.Doc.Name,
		Door: string(m.Door), ThreadID: cmp.Or(m.ThreadID, id.New("thread")),
		MessageKey:  s.store.Digest([]byte("message id"), []byte(m.Door), []byte(m.ThreadID), []byte(m.ID)),
		Fingerprint: s.store.Digest([]byte("message"), []byte(caller.Key.ID), []byte(m.Text)),
	}
	input := &Input{ID: m.ID, Text: m.Text, Direct: m.Direct || caller.Agent.Doc.Model.URL == ""}
	var call ToolCall
	if input.Direct && (json.Unmarshal([]byte(m.Text), &call, json.RejectUnknownMembers(true)) != nil || call.Tool == "") {
		return nil, errNotACall
	}
	server, err := ServerOf(caller, cmp.Or(m.Server, call.Server))
	if err != nil {
		return nil, err
	}
	row.Server = server.Doc.Name

	t := &Turn{Turn: row}
	err = s.store.Tx(ctx, func(q *store.Queries) error { return t.insert(ctx, q, input, &call) })
	if store.IsDuplicate(err) {
		return s.startedBy(ctx, &row)
	} else if err != nil {
		return nil, err
	}
	return t, t.catchUp(ctx, &s.store.Queries)
}

func (m *Message) check() error {
	for field, text := range map[string]string{"message": m.ID, "thread": m.ThreadID} {
		if len(text) > maxIdentifier || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return fault.New(fault.Invalid, "invalid_id", "The %s id must be at most %d bytes of UTF-8, without NUL.", field, maxIdentifier)
		}
	}
	switch {
	case m.ID == "":
		return fault.New(fault.Invalid, "invalid_id", "The message needs an id.")
	case strings.TrimSpace(m.Text) == "":
		return errEmpty
	case len(m.Text) > maxMessage:
		return errTooLong
	}
	return nil
}

// ServerOf returns the server of the caller's turns: the one named, else its agent's, else the only one that it reaches.
func ServerOf(caller *snapshot.Caller, name string) (*snapshot.Server, error) {
	if name = cmp.Or(name, caller.Agent.Doc.Server); name != "" {
		if server := caller.Server(name); server != nil {
			return server, nil
		}
		return nil, fault.New(fault.NotFound, ReasonNoServer, "This key reaches no server named %.64q.", name)
	}
	var reached []*snapshot.Server
	for name := range caller.Workspace.Servers {
		if server := caller.Server(name); server != nil {
			reached = append(reached, server)
		}
	}
	if len(reached) != 1 {
		return nil, errNoServer
	}
	return reached[0], nil
}

func (t *Turn) insert(ctx context.Context, q *store.Queries, input *Input, call *ToolCall) error {
	if err := q.InsertTurn(ctx, &t.Turn); err != nil {
		return err
	}
	if open, err := q.CountOpenTurns(ctx, t.KeyID); err != nil || open > maxOpenTurns {
		return cmp.Or(err, error(errTooManyTurns))
	}
	if err := t.add(ctx, q, "input", &entry{Input: input}); err != nil {
		return err
	}
	if !input.Direct {
		return nil
	}
	return t.addStep(ctx, q, &Step{ID: id.New("msg"), Calls: []*Call{{Tool: call.Tool, Arguments: cmp.Or(string(call.Arguments), "{}")}}})
}

func (s *Service) startedBy(ctx context.Context, repeat *store.Turn) (*Turn, error) {
	row, err := s.store.TurnOfMessage(ctx, repeat.KeyID, repeat.MessageKey)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(row.Fingerprint, repeat.Fingerprint) {
		return nil, errMessageReused
	}
	return s.open(ctx, row)
}

// Cancel ends a turn and withdraws its calls that have not been sent. Cancelling it again changes nothing.
func (s *Service) Cancel(ctx context.Context, caller *snapshot.Caller, t *Turn) error {
	err := s.end(ctx, t, store.TurnCancelled, gate.ReasonCancelled, "The turn was cancelled.")
	if t.Waits = nil; err != nil || t.Status != store.TurnCancelled {
		return cmp.Or(err, error(ErrEnded))
	}
	return s.withdraw(ctx, caller, t)
}

// withdraw cancels the calls that a turn leaves behind. Without a caller, whose key is gone, they can never run.
func (s *Service) withdraw(ctx context.Context, caller *snapshot.Caller, t *Turn) error {
	if caller == nil {
		return nil
	}
	for _, call := range t.unfinished() {
		row, err := s.store.CallByIdempotencyKey(ctx, t.KeyID, call.ID)
		if err == nil {
			_, err = s.gate.Cancel(ctx, caller, row.ID)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, gate.ErrNotPending) {
			return err
		}
	}
	return nil
}
