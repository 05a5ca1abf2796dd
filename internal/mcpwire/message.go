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

// What stands around a message's values.
var (
	opening, closing       = []byte(`{"jsonrpc":"2.0"`), []byte(`}`)
	idName, methodName     = []byte(`,"id":`), []byte(`,"method":`)
	paramsName, resultName = []byte(`,"params":`), []byte(`,"result":`)
	errorName              = []byte(`,"error":`)
)

// Lenient reads a message whose faults, if any, are for whoever reads its params or result to find.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Parse reads one message, whose params and result are parts of data. Its error may quote data.
func Parse(data []byte) (*Message, error) {
	var in struct {
		Message
		Params Span `json:"params"`
		Result Span `json:"result"`
	}
	err := json.Unmarshal(data, &in, Lenient)
	in.Message.Params, in.Message.Result = in.Params.In(data), in.Result.In(data)
	return &in.Message, err
}

// IsResponse reports whether the message answers a request.
func (m *Message) IsResponse() bool { return m.Method == "" }

// IsRequest reports whether the message wants an answer.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Pieces returns the message's text in order, without copying its raw parts, which must be valid JSON.
func (m *Message) Pieces() [][]byte {
	pieces := append(make([][]byte, 0, 8), opening)
	add := func(name, value []byte) {
		if value != nil {
			pieces = append(pieces, name, value)
		}
	}
	add(idName, m.ID)
	if m.Method != "" {
		add(methodName, AppendString(nil, m.Method))
	}
	add(paramsName, m.Params)
	add(resultName, m.Result)
	if m.Error != nil {
		add(errorName, JSON(m.Error))
	}
	return append(pieces, closing)
}

// Encode writes the message on one line.
func (m *Message) Encode() []byte { return Line(m.Pieces()) }

// Line joins the pieces of a JSON text, and takes out its line breaks.
func Line(pieces [][]byte) []byte {
	b := bytes.Join(pieces, nil)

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
	return b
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
