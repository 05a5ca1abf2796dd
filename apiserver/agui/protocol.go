package agui

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/turns"
)

const protocolVersion = "1.0"

// input is what Holdpoint reads of a RunAgentInput.
type input struct {
	ThreadID string    `json:"threadId"`
	RunID    string    `json:"runId"`
	Messages []message `json:"messages"`
	Resume   []resume  `json:"resume"`
}

type message struct {
	ID         string         `json:"id"`
	Role       string         `json:"role"`
	Content    jsontext.Value `json:"content"`
	ToolCallID string         `json:"toolCallId"`
	ToolCalls  []struct {
		ID string `json:"id"`
	} `json:"toolCalls"`
}

var errNotText = fault.New(fault.Invalid, "text_only", "A message to this agent may hold only text.")

// text returns the content, which is a string or a list of parts.
func (m *message) text() (string, error) {
	var text string
	if json.Unmarshal(m.Content, &text) == nil {
		return text, nil
	}
	var parts []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	if json.Unmarshal(m.Content, &parts) != nil {
		return "", errNotText
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if texts[i] = part.Text; part.Type != "text" {
			return "", errNotText
		}
	}
	return strings.Join(texts, "\n"), nil
}

type resume struct {
	InterruptID string         `json:"interruptId"`
	Status      string         `json:"status"`
	Payload     jsontext.Value `json:"payload"`
}

// payload is a person's answer to an interrupt.
type payload struct {
	Approved   *bool          `json:"approved"`
	Scope      policy.Scope   `json:"scope"`
	Free       []string       `json:"free"`
	Note       string         `json:"note"`
	EditedArgs jsontext.Value `json:"editedArgs"`
	Values     jsontext.Value `json:"values"`
}

// event is any of the events that Holdpoint sends. Clients take no null, so what an event lacks is left out.
type event struct {
	Type            string `json:"type"`
	ThreadID        string `json:"threadId,omitempty"`
	RunID           string `json:"runId,omitempty"`
	ProtocolVersion string `json:"protocolVersion,omitempty"`

	MessageID       string `json:"messageId,omitempty"`
	Role            string `json:"role,omitempty"`
	ToolCallID      string `json:"toolCallId,omitempty"`
	ToolCallName    string `json:"toolCallName,omitempty"`
	ParentMessageID string `json:"parentMessageId,omitempty"`
	Delta           string `json:"delta,omitempty"`
	Content         string `json:"content,omitempty"`

	Outcome *outcome `json:"outcome,omitempty"`
	Message string   `json:"message,omitempty"`
	Code    string   `json:"code,omitempty"`
}

type outcome struct {
	Type       string      `json:"type"`
	Interrupts []interrupt `json:"interrupts,omitempty"`
}

type interrupt struct {
	ID             string          `json:"id"`
	Reason         string          `json:"reason"`
	ToolCallID     string          `json:"toolCallId"`
	Message        string          `json:"message"`
	ResponseSchema *schema         `json:"responseSchema,omitempty"`
	ExpiresAt      time.Time       `json:"expiresAt"`
	Metadata       *turns.Question `json:"metadata"`
}

// schema is the JSON Schema of a payload.
type schema struct {
	Type       string   `json:"type"`
	Required   []string `json:"required"`
	Properties struct {
		Approved   property       `json:"approved"`
		Scope      property       `json:"scope,omitzero"`
		Note       property       `json:"note"`
		EditedArgs property       `json:"editedArgs,omitzero"`
		Values     jsontext.Value `json:"values,omitzero"`
	} `json:"properties"`
}

type property struct {
	Type string         `json:"type"`
	Enum []policy.Scope `json:"enum,omitempty"`
}
