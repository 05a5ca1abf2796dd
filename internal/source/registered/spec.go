// Package registered serves tools that are written in the configuration, as an HTTP request or a script.
//
// An argument fills only the place that the template gives it: it cannot change the host, or add a
// path segment, a parameter or a header.
package registered

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/policy"
)

// Spec is the tools of one source.
type Spec []Tool

// Tool is a name, a schema, and either a request or a script.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`

	// InputSchema is a JSON Schema for an object. Without one the tool takes any object.
	InputSchema jsontext.Value `json:"input_schema,omitempty"`

	// Behaviour defaults to that of the request's method, and to write for a script.
	Behaviour policy.Behaviour `json:"behaviour,omitempty"`

	HTTP *Request `json:"http,omitempty"`

	// Script is the body of an async JavaScript function. It sees args, and calls other tools as its caller.
	Script string `json:"script,omitempty"`
}

// Request is a template in which {{name}} stands for an argument.
type Request struct {
	// Method defaults to POST when there is a body or a form, and to GET otherwise.
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url"`
	Query   map[string]string `json:"query,omitempty"`
	Headers map[string]string `json:"headers,omitempty" secret:"true"`

	// Body is sent as JSON. A string that is one placeholder becomes the argument itself, of whatever type.
	Body jsontext.Value    `json:"body,omitempty"`
	Form map[string]string `json:"form,omitempty"`

	Credential *httpcall.Credential `json:"credential,omitempty"`
	Timeout    string               `json:"timeout,omitempty"`
}

// URLs returns every address that the tools call. A placeholder is never part of the host.
func (s Spec) URLs() []string {
	var urls []string
	for _, tool := range s {
		if tool.HTTP != nil {
			urls = append(append(urls, tool.HTTP.URL), tool.HTTP.Credential.URLs()...)
		}
	}
	return urls
}
