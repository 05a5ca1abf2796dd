package slackfake

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const triggerLasts = 3 * time.Second

// Modal is the modal that one user has open.
type Modal struct {
	Surface

	// Submit is the label of its submit button, if it has one.
	Submit string

	id, callbackID, metadata string
}

type trigger struct {
	user string
	at   time.Time
}

type view struct {
	Type       string         `json:"type"`
	Title      *textObject    `json:"title"`
	Submit     *textObject    `json:"submit"`
	Blocks     jsontext.Value `json:"blocks"`
	CallbackID string         `json:"callback_id"`
	Metadata   string         `json:"private_metadata"`
}

type viewState struct {
	ID string `json:"id"`
}

func (v view) modal(id string) (*Modal, error) {
	m := &Modal{id: id, callbackID: v.CallbackID, metadata: v.Metadata}
	m.text(v.Title, longestTitle)
	m.blocks(v.Blocks, mostInModal)
	if v.Submit != nil {
		m.text(v.Submit, longestTitle)
		m.Submit = v.Submit.Text
	}
	m.check(v.Type == "modal" && length(v.Metadata) <= longestMetadata, "the view's type or metadata is not valid")
	m.check(len(m.inputs) == 0 || v.Submit != nil, "a modal with inputs needs a submit button")
	return m, errors.Join(m.problems...)
}

func (s *Server) views(method string, body []byte) *answer {
	var request struct {
		TriggerID string `json:"trigger_id"`
		ViewID    string `json:"view_id"`
		View      view   `json:"view"`
	}
	if err := json.Unmarshal(body, &request); err != nil {
		s.tb.Errorf("Slack cannot read %s: %v", method, err)
	}
	if method == "views.open" {
		t := s.triggers[request.TriggerID]
		if delete(s.triggers, request.TriggerID); time.Since(t.at) > triggerLasts {
			return &answer{Error: "expired_trigger_id"}
		}
		return s.show(t.user, s.newID("V"), request.View)
	}
	for user, open := range s.modals {
		if open.id == request.ViewID {
			return s.show(user, open.id, request.View)
		}
	}
	return &answer{Error: "not_found"}
}

func (s *Server) show(user, id string, v view) *answer {
	m, err := v.modal(id)
	if err != nil {
		s.tb.Errorf("Slack refuses a modal: %v", err)
		return &answer{Error: "invalid_arguments"}
	}
	s.modals[user] = m
	return &answer{View: &viewState{ID: id}}
}

// HasModal reports whether the user has a modal open.
func (s *Server) HasModal(userID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.modals[userID] != nil
}

// AwaitModal returns the user's modal once it shows the text.
func (s *Server) AwaitModal(userID, text string) (m *Modal) {
	s.tb.Helper()
	s.until(fmt.Sprintf("a modal for %s with %q", userID, text), func() bool {
		m = s.modals[userID]
		return m != nil && m.Shows(text)
	})
	return m
}

// Interaction is the payload that Slack sends for something that a user did.
type Interaction struct {
	Payload string
	user    string
}

// Click closes the user's modal, and has them press a button that the message has.
func (s *Server) Click(userID string, m Message, actionID string) Interaction {
	s.tb.Helper()
	i := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.ActionID == actionID })
	if i < 0 {
		s.tb.Fatalf("the message has no %s button", actionID)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.modals, userID)
	return s.interaction(userID, "block_actions", fmt.Sprintf(
		`"channel": {"id": %q}, "actions": [{"type": "button", "block_id": "b", "action_id": %q, "value": %q}]`, m.Channel, actionID, m.Buttons[i].Value))
}

// Submit has the user submit a modal that they were shown, with values by block id. Each is both typed and selected.
func (s *Server) Submit(userID string, m *Modal, values map[string]string) Interaction {
	s.tb.Helper()
	type option struct {
		Value string `json:"value"`
	}
	type input struct {
		Value    string `json:"value"`
		Selected option `json:"selected_option"`
	}
	state := map[string]map[string]input{}
	for blockID, actionID := range m.inputs {
		state[blockID] = map[string]input{actionID: {values[blockID], option{values[blockID]}}}
	}
	encoded, err := json.Marshal(state)
	if err != nil || m.Submit == "" {
		s.tb.Fatalf("the modal cannot be submitted: %v", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.interaction(userID, "view_submission", fmt.Sprintf(
		`"view": {"id": %q, "callback_id": %q, "private_metadata": %q, "state": {"values": %s}}`, m.id, m.callbackID, m.metadata, encoded))
}

func (s *Server) interaction(userID, kind, rest string) Interaction {
	triggerID := s.newID("trigger")
	s.triggers[triggerID] = trigger{userID, time.Now()}
	return Interaction{user: userID, Payload: fmt.Sprintf(
		`{"type": %q, "trigger_id": %q, "team": {"id": %q}, "user": {"id": %q}, %s}`, kind, triggerID, Team, userID, rest)}
}

// acknowledge applies what the app answered to an interaction.
func (s *Server) acknowledge(i Interaction, body []byte) {
	var ack struct {
		Action string `json:"response_action"`
		View   view   `json:"view"`
	}
	s.received.Write(body)
	if json.Unmarshal(body, &ack) == nil && ack.Action == "update" {
		s.show(i.user, s.newID("V"), ack.View)
	}
}
