// Package registered serves tools that are written in the configuration, as an HTTP request or a script.
//
// An argument fills only the place that the template gives it: it cannot change the host, or add a
// path segment, a parameter or a header.
package registered

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/script"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/policy"
)

// Spec is the tools of one source.
type Spec []Tool

// Tool is a name, a schema, and either a request or a script.
type Tool struct {
	Name        string `json:"name" doc:"The tool's real name, without the source prefix."`
	Description string `json:"description,omitempty" doc:"What the tool does, for agents and approvers."`

	InputSchema jsontext.Value `json:"input_schema,omitempty" doc:"A JSON Schema for an object. Without one, the tool takes any object."`

	Behaviour policy.Behaviour `json:"behaviour,omitempty" doc:"What the tool does to data. The default is that of the request's method, and write for a script."`

	HTTP *Request `json:"http,omitempty" doc:"The request to send, in which {{name}} stands for an argument."`

	Script string `json:"script,omitempty" doc:"The body of an async JavaScript function. It sees args, and calls other tools as its caller."`
}

// Request is a template in which {{name}} stands for an argument.
type Request struct {
	Method  string            `json:"method,omitempty" doc:"The default is POST when there is a body or a form, and otherwise GET."`
	URL     string            `json:"url" doc:"Where the request goes."`
	Query   map[string]string `json:"query,omitempty" doc:"The parameters of the query."`
	Headers map[string]string `json:"headers,omitempty" secret:"true" doc:"The request's headers. The values are credentials."`

	Body jsontext.Value    `json:"body,omitempty" doc:"Sent as JSON. A string that is one placeholder becomes the argument itself, of whatever type."`
	Form map[string]string `json:"form,omitempty" doc:"Sent as a URL-encoded form, instead of body."`

	Credential *httpcall.Credential `json:"credential,omitempty" doc:"How Holdpoint signs in to the API."`
	Timeout    string               `json:"timeout,omitempty" doc:"How long a call may take, such as 30s. The default is 1m."`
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

// Validate reports the first thing wrong with the tools.
func (s Spec) Validate() error {
	seen := map[string]bool{}
	for i := range s {
		tool := &s[i]
		if strings.TrimSpace(tool.Name) == "" || seen[tool.Name] {
			return fmt.Errorf("tool %d: needs a name of its own", i+1)
		}
		seen[tool.Name] = true
		if err := tool.validate(); err != nil {
			return fmt.Errorf("%s: %w", tool.Name, err)
		}
	}
	return nil
}

func (t *Tool) validate() error {
	if !slices.Contains([]policy.Behaviour{"", policy.BehaviourRead, policy.BehaviourWrite, policy.BehaviourDelete}, t.Behaviour) {
		return errors.New("behaviour: must be read, write or delete")
	}
	var schema struct {
		Type       string                    `json:"type"`
		Properties map[string]jsontext.Value `json:"properties"`
	}
	if json.Unmarshal(t.schema(), &schema) != nil || schema.Type != "object" {
		return errors.New("input_schema: must be a JSON Schema with type: object")
	}

	switch {
	case (t.HTTP == nil) == (t.Script == ""):
		return errors.New("give either http or script")
	case t.HTTP != nil:
		if err := t.HTTP.validate(schema.Properties); err != nil {
			return fmt.Errorf("http: %w", err)
		}
	default:
		if err := script.Check(t.Script); err != nil {
			return fmt.Errorf("script: %w", err)
		}
	}
	return nil
}

func (t *Tool) schema() jsontext.Value {
	if httpcall.Absent(t.InputSchema) {
		return jsontext.Value(`{"type":"object"}`)
	}
	return t.InputSchema
}

func (r *Request) validate(declared map[string]jsontext.Value) error {
	if !slices.Contains(httpcall.Methods, r.method()) {
		return fmt.Errorf("method: must be one of %s", strings.Join(httpcall.Methods, ", "))
	}
	origin, _, _ := r.splitURL()
	if placeholder.MatchString(origin) {
		return errors.New("url: an argument cannot be part of the scheme, host or port")
	}
	if err := httpcall.CheckAddress(placeholder.ReplaceAllString(r.URL, "x")); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	if strings.Contains(r.URL, "#") {
		return errors.New("url: cannot have a fragment")
	}
	if len(r.Body) > 0 && len(r.Form) > 0 {
		return errors.New("give either body or form")
	}

	// Headers are secret, so their text is not searched for an error to quote.
	texts := slices.Concat([]string{r.URL, string(r.Body)}, slices.Sorted(maps.Values(r.Query)), slices.Sorted(maps.Values(r.Form)))
	for _, match := range placeholder.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		if name, _, _ := strings.Cut(match[1], "."); len(declared) > 0 && declared[name] == nil && declared[match[1]] == nil {
			return fmt.Errorf("%s is not a property of input_schema", match[0])
		}
	}
	return httpcall.Settings{Headers: r.Headers, Credential: r.Credential, Timeout: r.Timeout}.Validate()
}

func (r *Request) method() string {
	switch {
	case r.Method != "":
		return strings.ToUpper(r.Method)
	case len(r.Body) > 0 || len(r.Form) > 0:
		return http.MethodPost
	default:
		return http.MethodGet
	}
}
