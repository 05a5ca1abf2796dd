package agui

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/turns"
)

func (r *run) interrupts(t *turns.Turn) (*outcome, error) {
	approver, _ := r.Guard.Approver(r.c) // Without one, the questions show less.
	questions, err := r.Turns.Questions(r.c.Request.Context(), r.caller, approver, t)
	paused := &outcome{Type: "interrupt"}
	for i, q := range questions {
		answer := &schema{Type: "object", Required: []string{"approved"}}
		answer.Properties.Approved.Type, answer.Properties.Note.Type = "boolean", "string"
		reason := "tool_call"
		switch q.Kind {
		case store.GateApproval:
			answer.Properties.Scope, answer.Properties.EditedArgs.Type = property{Type: "string", Enum: q.Scopes}, "object"
		case store.GateForm:
			reason, answer.Properties.Values = "input_required", q.Form
		case store.GateAuth:
			reason, answer = "auth_required", nil
		}
		paused.Interrupts = append(paused.Interrupts, interrupt{
			ID: q.ID, Reason: reason, ToolCallID: t.Waits[i].Call.ID, Message: q.Message, ResponseSchema: answer, ExpiresAt: q.ExpiresAt, Metadata: q,
		})
	}
	return paused, err
}

func badResume(message string) error {
	return fault.New(fault.Invalid, "invalid_resume", "%s", message)
}

// reply is a resume entry that has been checked. With neither an answer nor abandon it only asks to go on.
type reply struct {
	*turns.Asked
	answer  *gate.Answer
	abandon bool
}

// resume reads every entry before it acts on any.
func (r *run) resume() (*turns.Turn, error) {
	var replies []*reply
	for _, entry := range r.input.Resume {
		read, err := r.readReply(entry)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(replies, func(other *reply) bool { return other.Call.ID == read.Call.ID || other.Turn.ID != read.Turn.ID }) {
			return nil, badResume("A resume answers each interrupt of one run once.")
		}
		replies = append(replies, read)
	}
	t, step := replies[0].Turn, replies[0].Step
	for _, wait := range t.Waits {
		// A later gate, or one of a later step, may have opened since the client last heard.
		if wait.First && step == len(t.Steps)-1 && !slices.ContainsFunc(replies, func(other *reply) bool { return other.Call.ID == wait.Call.ID }) {
			return nil, badResume("A resume must cover every open interrupt, and this one leaves out " + wait.ID + ".")
		}
	}
	r.skipThrough(t, step)
	for _, reply := range replies {
		if err := r.act(reply); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (r *run) readReply(entry resume) (*reply, error) {
	asked, err := r.Turns.Find(r.c.Request.Context(), r.caller, entry.InterruptID)
	var p payload
	switch {
	case err != nil:
		return nil, err
	case asked.Turn.ThreadID != r.input.ThreadID:
		return nil, badResume("That interrupt belongs to another thread.")
	case entry.Status == "cancelled":
		return &reply{Asked: asked, abandon: true}, nil
	case entry.Status != "resolved":
		return nil, badResume("The status of a resume entry is resolved or cancelled.")
	case len(entry.Payload) == 0 || entry.Payload.Kind() == 'n':
		return &reply{Asked: asked}, nil
	case json.Unmarshal(entry.Payload, &p, json.RejectUnknownMembers(true)) != nil || p.Approved == nil:
		return nil, badResume("A payload has approved, true or false, and may have scope, free, note, editedArgs and values.")
	}
	answer := &gate.Answer{Decision: gate.Deny, Scope: p.Scope, Free: p.Free, Note: p.Note, Values: p.Values}
	if *p.Approved {
		answer.Decision = gate.Approve
	}
	if len(p.EditedArgs) > 0 {
		answer.Arguments, err = r.Turns.PatchTo(r.c.Request.Context(), asked, p.EditedArgs)
	}
	return &reply{Asked: asked, answer: answer}, err
}

func (r *run) act(reply *reply) error {
	ctx := r.c.Request.Context()
	switch {
	case reply.abandon:
		return r.Turns.Abandon(ctx, r.caller, reply.Asked)
	case reply.answer == nil:
		return nil
	}
	return r.Guard.AsApprover(r.c, func(approver *identity.Person) error {
		return r.Turns.Answer(ctx, approver, policy.DoorAGUI, reply.Asked, *reply.answer)
	})
}
