package agui

import (
	"github.com/holdpoint/holdpoint/apiserver/sse"
	"github.com/holdpoint/holdpoint/turns"
)

// brokeOff ends a message that the model never finished, because AG-UI cannot take text back.
const brokeOff = " […]"

// narrator sends what a client has not yet heard of a turn.
type narrator struct {
	sse.Stream[event]

	// told holds the ids of the messages, calls and results that the client has.
	told map[string]bool

	// open is the id of the message that is being sent, and sent how many bytes of it have been.
	open string
	sent int
}

func newNarrator(stream sse.Stream[event], known []message) *narrator {
	n := &narrator{Stream: stream, told: map[string]bool{}}
	for _, m := range known {
		n.told[m.ID], n.told[resultID(m.ToolCallID)] = true, true
		for _, call := range m.ToolCalls {
			n.told[call.ID] = true
		}
	}
	return n
}

func resultID(callID string) string { return callID + "-result" }

// first reports whether the client has yet to be told of the id, and takes it that it now will be.
func (n *narrator) first(id string) bool {
	told := n.told[id]
	n.told[id] = true
	return !told
}

// skipThrough marks what the run that was interrupted at a step must have sent, for a client that keeps no messages.
func (n *narrator) skipThrough(t *turns.Turn, interrupted int) {
	for i, step := range t.Steps[:interrupted+1] {
		n.told[step.ID] = true
		for _, call := range step.Calls {
			n.told[call.ID] = true
			if i < interrupted || call.Outcome != nil && call.Outcome.ApprovalID == "" {
				n.told[resultID(call.ID)] = true
			}
		}
	}
}

func (n *narrator) narrate(t *turns.Turn) {
	for _, step := range t.Steps {
		if n.first(step.ID) {
			n.say(step.ID, step.Text)
			n.endMessage()
		}
		for _, call := range step.Calls {
			if n.first(call.ID) {
				n.Send(event{Type: "TOOL_CALL_START", ToolCallID: call.ID, ToolCallName: call.Name(), ParentMessageID: step.ID})
				n.Send(event{Type: "TOOL_CALL_ARGS", ToolCallID: call.ID, Delta: call.Arguments})
				n.Send(event{Type: "TOOL_CALL_END", ToolCallID: call.ID})
			}
		}
		for _, call := range step.Calls {
			if call.Outcome != nil && n.first(resultID(call.ID)) {
				n.Send(event{Type: "TOOL_CALL_RESULT", MessageID: resultID(call.ID), ToolCallID: call.ID, Role: "tool", Content: call.Report()})
			}
		}
	}
	if t.Draft != nil && !n.told[t.Draft.ID] {
		n.say(t.Draft.ID, t.Draft.Text())
	}
}

// say sends as much of a message's text as is new.
func (n *narrator) say(id, text string) {
	if n.open != id {
		if n.closeMessage(); text == "" {
			return
		}
		n.open = id
		n.Send(event{Type: "TEXT_MESSAGE_START", MessageID: id, Role: "assistant"})
	}
	if len(text) > n.sent {
		n.Send(event{Type: "TEXT_MESSAGE_CONTENT", MessageID: id, Delta: text[n.sent:]})
		n.sent = len(text)
	}
}

// closeMessage ends a message that will not be finished, if one is open.
func (n *narrator) closeMessage() {
	if n.open != "" {
		n.Send(event{Type: "TEXT_MESSAGE_CONTENT", MessageID: n.open, Delta: brokeOff})
		n.endMessage()
	}
}

func (n *narrator) endMessage() {
	if n.open != "" {
		n.Send(event{Type: "TEXT_MESSAGE_END", MessageID: n.open})
		n.open, n.sent = "", 0
	}
}
