// Package local describes tools that the caller runs itself, such as a coding agent's shell.
//
// Nothing is ever sent to such a source. The gate admits the call, and releases its final arguments to the caller.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/policy"
)

var (
	anyObject = jsontext.Value(`{"type":"object"}`)
	toolName  = regexp.MustCompile(`^[A-Za-z0-9_.:-]{1,128}$`)
)

// Spec is the tools of one source. It is also the opened source, since there is nothing to connect to.
type Spec struct {
	Declared []Tool `json:"tools,omitempty" doc:"The caller's tools."`

	Undeclared bool `json:"undeclared,omitzero" doc:"Puts a call to any other name before policy too, as a tool that deletes. Otherwise it is not found."`
}

// Tool is one of the caller's tools.
type Tool struct {
	Name        string `json:"name" doc:"What the agent calls the tool."`
	Description string `json:"description,omitempty" doc:"What the tool does."`

	InputSchema jsontext.Value `json:"input_schema,omitempty" doc:"A JSON Schema for an object. Without one, the tool takes any object."`

	Behaviour policy.Behaviour `json:"behaviour,omitempty" doc:"What the tool does to data. The default is delete."`
}

// Validate reports the first thing wrong with the spec.
func (s *Spec) Validate() error {
	if len(s.Declared) == 0 && !s.Undeclared {
		return errors.New("give tools, or undeclared: true")
	}
	seen := map[string]bool{}
	for i, tool := range s.Declared {
		var schema struct {
			Type string `json:"type"`
		}
		switch def := tool.definition(); {
		case !toolName.MatchString(tool.Name) || seen[tool.Name]:
			return fmt.Errorf("tool %d: needs a name of its own, of up to 128 letters, digits and _ . : -", i+1)
		case !def.Behaviour.Valid():
			return fmt.Errorf("%s: behaviour: must be read, write or delete", tool.Name)
		case json.Unmarshal(def.InputSchema, &schema) != nil || schema.Type != "object":
			return fmt.Errorf("%s: input_schema: must be a JSON Schema with type: object", tool.Name)
		}
		seen[tool.Name] = true
	}
	return nil
}

func (t Tool) definition() source.Tool {
	behaviour := cmp.Or(t.Behaviour, policy.BehaviourDelete)
	def := source.Tool{Name: t.Name, Description: t.Description, InputSchema: t.InputSchema, Behaviour: behaviour, Annotations: toolkit.Annotations(behaviour)}
	if len(def.InputSchema) == 0 {
		def.InputSchema = anyObject
	}
	return def
}

// Other returns the tool that stands for a name which the spec does not declare, or nil if there is none.
// A declared name in another letter case has none, so that it cannot slip past the declared tool's rules.
func (s *Spec) Other(name string) *source.Tool {
	if s == nil || !s.Undeclared || !toolName.MatchString(name) ||
		slices.ContainsFunc(s.Declared, func(t Tool) bool { return strings.EqualFold(t.Name, name) }) {
		return nil
	}
	return new(Tool{Name: name}.definition())
}

// Tools returns the declared tools.
func (s *Spec) Tools(context.Context) ([]source.Tool, error) {
	tools := make([]source.Tool, len(s.Declared))
	for i, tool := range s.Declared {
		tools[i] = tool.definition()
	}
	return tools, nil
}

// Call sends nothing.
func (*Spec) Call(context.Context, *source.Request) (source.Result, error) {
	return source.Result{}, fmt.Errorf("%w: only its caller can run a local tool", source.ErrNotSent)
}

// Close has nothing to release.
func (*Spec) Close() error { return nil }
