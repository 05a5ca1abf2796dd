// Package mcpwire reads and writes MCP messages as raw JSON, so that numbers and unknown fields pass unchanged.
// It serves both generations of the protocol: the sessionless one that begins with 2026-07-28, and those before it.
package mcpwire

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source"
)

// MaxMessage is the size in bytes of the largest message that is read from a server.
const MaxMessage = 16 << 20

// The codes of JSON-RPC errors.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeHeaderMismatch     = -32020
	CodeUnsupportedVersion = -32022
)

// Message is a JSON-RPC request, notification or response.
type Message struct {
	JSONRPC string           `json:"jsonrpc"`
	ID      jsontext.Value   `json:"id,omitzero"`
	Method  string           `json:"method,omitzero"`
	Params  jsontext.Value   `json:"params,omitzero"`
	Result  jsontext.Value   `json:"result,omitzero"`
	Error   *source.RPCError `json:"error,omitzero"`
}

// Lenient reads a message whose faults, if any, are for whoever reads its params or result to find.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Parse reads one message. It keeps no reference to data, and its error may quote data.
func Parse(data []byte) (*Message, error) {
	m := new(Message)
	return m, json.Unmarshal(data, m, Lenient)
}

// IsResponse reports whether the message answers a request.
func (m *Message) IsResponse() bool { return m.Method == "" }

// IsRequest reports whether the message wants an answer.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Encode writes the message on one line, with room for a line break after it. Its raw parts must be valid JSON.
func (m *Message) Encode() []byte {
	b := make([]byte, 0, 64+len(m.ID)+len(m.Method)+len(m.Params)+len(m.Result))
	b = append(b, `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		b = append(append(b, `,"id":`...), m.ID...)
	}
	if m.Method != "" {
		b = AppendString(append(b, `,"method":`...), m.Method)
	}
	if m.Params != nil {
		b = append(append(b, `,"params":`...), m.Params...)
	}
	if m.Result != nil {
		b = append(append(b, `,"result":`...), m.Result...)
	}
	if m.Error != nil {
		b = append(append(b, `,"error":`...), JSON(m.Error)...)
	}

	// In valid JSON a line break can only be white space.
	for _, lineBreak := range []byte("\r\n") {
		for rest := b; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
	return append(b, '}')
}

// AppendString appends s as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendString(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s)
	return b
}

// JSON marshals a value whose type cannot fail to marshal and whose raw parts were parsed before.
func JSON[T any](v T) jsontext.Value {
	b, err := json.Marshal(v, Lenient, json.Deterministic(true))
	if err != nil {
		panic("mcpwire: a value cannot be written as JSON")
	}
	return b
}

// Object is a JSON object with its values left raw.
type Object map[string]jsontext.Value

// With returns a valid JSON object with members, such as `"a":1`, put first. The object must not have them already.
func With(object jsontext.Value, members string) jsontext.Value {
	rest := bytes.TrimSpace(bytes.TrimSpace(object)[1:])
	b := make([]byte, 0, len(members)+len(rest)+2)
	b = append(append(b, '{'), members...)
	if rest[0] != '}' {
		b = append(b, ',')
	}
	return append(b, rest...)
}

// TextResult returns a tool result that holds one text.
func TextResult(text string, isError bool) jsontext.Value {
	b := AppendString([]byte(`{"content":[{"type":"text","text":`), text)
	if isError {
		return append(b, `}],"isError":true}`...)
	}
	return append(b, `}]}`...)
}
