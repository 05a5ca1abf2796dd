// Package toolkit writes MCP results and annotations for the sources that do not speak MCP themselves.
// Data passes through it as JSON text, so numbers keep their digits.
package toolkit

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

// Result is an MCP tool result that is being built.
type Result struct {
	Content    []content      `json:"content"`
	Structured jsontext.Value `json:"structuredContent,omitzero"`
	IsError    bool           `json:"isError,omitzero"`
	LeftOut    bool           `json:"-"`
}

type content struct {
	Type     string    `json:"type"`
	Text     *string   `json:"text,omitzero"`
	Data     []byte    `json:"data,omitzero"`
	MIMEType string    `json:"mimeType,omitzero"`
	Resource *resource `json:"resource,omitzero"`
}

type resource struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType"`
	Blob     []byte `json:"blob"`
}

// AddText adds a block of text.
func (r *Result) AddText(text string) {
	r.Content = append(r.Content, content{Type: "text", Text: &text})
}

// AddData adds text that may be JSON. An object is the structured content too; MCP allows no other value there.
func (r *Result) AddData(data []byte) {
	r.AddText(string(data))
	if value := jsontext.Value(data); value.Kind() == '{' && value.IsValid() {
		r.Structured = value
	}
}

// AddBinary adds an image, a sound, or any other bytes as an embedded resource.
func (r *Result) AddBinary(mediaType string, data []byte) {
	if kind, _, _ := strings.Cut(mediaType, "/"); kind == "image" || kind == "audio" {
		r.Content = append(r.Content, content{Type: kind, Data: data, MIMEType: mediaType})
		return
	}
	r.Content = append(r.Content, content{Type: "resource", Resource: &resource{
		URI: "holdpoint:result", MIMEType: cmp.Or(mediaType, "application/octet-stream"), Blob: data,
	}})
}

// Done returns the finished result.
func (r *Result) Done() source.Result {
	text, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return leftOut("The tool ran, but its result is nested too deeply to be passed on.", r.IsError)
	}
	return source.Result{JSON: text, IsError: r.IsError, LeftOut: r.LeftOut}
}

func leftOut(message string, isError bool) source.Result {
	r := Result{IsError: isError, LeftOut: true}
	r.AddText(message)
	return r.Done()
}

// Text returns a result that is one block of text.
func Text(text string) source.Result {
	var r Result
	r.AddText(text)
	return r.Done()
}

// Failure returns a tool's own error.
func Failure(message string) source.Result {
	r := Result{IsError: true}
	r.AddText(message)
	return r.Done()
}

// Data returns a result that holds a value, as structured content and as its text twin.
func Data[T any](value T, isError bool) source.Result {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return leftOut("The tool ran, but its result cannot be written as JSON.", isError)
	}
	r := Result{IsError: isError}
	r.AddData(data)
	return r.Done()
}

// Annotations returns the hints by which an MCP client learns a behaviour.
func Annotations(behaviour policy.Behaviour) jsontext.Value {
	switch behaviour {
	case policy.BehaviourRead:
		return jsontext.Value(`{"readOnlyHint":true}`)
	case policy.BehaviourWrite:
		return jsontext.Value(`{"readOnlyHint":false,"destructiveHint":false}`)
	default:
		return jsontext.Value(`{"readOnlyHint":false,"destructiveHint":true}`)
	}
}
