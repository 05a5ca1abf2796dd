package a2a

import (
	"context"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/turns"
)

var (
	errNoMessage   = fault.New(fault.Invalid, "empty_message", "The request needs a message, as JSON in which no name is given twice.")
	errParts       = a2a.NewError(a2a.ErrUnsupportedContentType, "A message holds text or data, and no file.")
	errOneCall     = fault.New(fault.Invalid, "tool_call_expected", "A message that begins a task holds text, or one data part with a tool call, but not both.")
	errWrongThread = fault.New(fault.Invalid, "wrong_context", "The task belongs to another context.")
	errWrongTask   = fault.New(fault.Invalid, "wrong_task", "That approval belongs to another task.")
	errWhichWait   = fault.New(fault.Invalid, "approval_id_required", "Say which approval_id this decision is for.")
	errNoDecision  = fault.New(fault.Invalid, "decision_expected",
		`A message to a task carries a decision, as {"approval_id": "…", "decision": "approve"} or "deny". To say more, begin a new task in the same context.`)
)

// decision is a person's answer in a follow-up message.
type decision struct {
	ApprovalID string `json:"approval_id"`
	gate.Answer
}

// take begins a task, or passes on the decisions for one, and returns its turn.
func (e *exchange) take(ctx context.Context, req *a2a.SendMessageRequest) (*turns.Turn, error) {
	m := req.Message
	if req.Config != nil && req.Config.PushConfig != nil {
		return nil, errNoPush
	}
	text, data, err := e.content(m)
	switch {
	case err != nil:
		return nil, err
	case m.TaskID != "":
		return e.followUp(ctx, m, text, data)
	case len(data) > 1 || len(data) == 1 && text != "":
		return nil, errOneCall
	case len(data) == 1:
		text = string(data[0])
	}
	return e.Turns.Start(ctx, e.caller, &turns.Message{ID: m.ID, ThreadID: m.ContextID, Door: policy.DoorA2A, Text: text, Direct: len(data) == 1})
}

// content returns a message's text and data. The data comes from the request's own bytes, because a2a-go rounds numbers.
func (e *exchange) content(m *a2a.Message) (text string, data []jsontext.Value, err error) {
	var sent struct {
		Params struct {
			Message struct {
				Parts []struct {
					Data jsontext.Value `json:"data"`
				} `json:"parts"`
			} `json:"message"`
		} `json:"params"`
	}
	if m == nil || json.Unmarshal(e.body, &sent) != nil || len(sent.Params.Message.Parts) != len(m.Parts) {
		return "", nil, errNoMessage
	}
	var texts []string
	for i, part := range m.Parts {
		if part == nil {
			return "", nil, errParts
		}
		switch content := part.Content.(type) {
		case a2a.Text:
			texts = append(texts, string(content))
		case a2a.Data:
			data = append(data, sent.Params.Message.Parts[i].Data)
		default:
			return "", nil, errParts
		}
	}
	return strings.Join(texts, "\n"), data, nil
}

// followUp reads every decision before it acts on any.
func (e *exchange) followUp(ctx context.Context, m *a2a.Message, text string, data []jsontext.Value) (*turns.Turn, error) {
	t, err := e.turn(ctx, m.TaskID)
	if err != nil {
		return nil, err
	}
	if m.ContextID != "" && m.ContextID != t.ThreadID {
		return nil, errWrongThread
	}
	if len(data) == 0 {
		data = []jsontext.Value{jsontext.Value(text)}
	}
	decisions, asked := make([]decision, len(data)), make([]*turns.Asked, len(data))
	for i := range data {
		if json.Unmarshal(data[i], &decisions[i], json.RejectUnknownMembers(true)) != nil || decisions[i].Decision == "" {
			return nil, errNoDecision
		}
		if t.Ended() && decisions[i].ApprovalID == "" {
			// It was sent again, and nothing is left to decide.
			continue
		}
		if asked[i], err = e.find(ctx, t, decisions[i].ApprovalID); err != nil {
			return nil, err
		}
	}
	return t, e.Guard.AsApprover(e.c, func(approver *identity.Person) error {
		for i := range decisions {
			if asked[i] == nil {
				continue
			}
			if err := e.Turns.Answer(ctx, approver, policy.DoorA2A, asked[i], decisions[i].Answer); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *exchange) find(ctx context.Context, t *turns.Turn, waitID string) (*turns.Asked, error) {
	if only := t.OnlyWait(); waitID == "" && only == nil {
		return nil, errWhichWait
	} else if waitID == "" {
		waitID = only.ID
	}
	asked, err := e.Turns.Find(ctx, e.caller, waitID)
	if err == nil && asked.Turn.ID != t.ID {
		return nil, errWrongTask
	}
	return asked, err
}
