package flow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// shape is what the top of a JSON Schema says about an object's names.
type shape struct {
	properties map[string]jsontext.Value
	required   []string

	// open says that the schema may mean names beyond those that it lists.
	open bool
}

func shapeOf(schema jsontext.Value) (s shape) {
	// A part that cannot be read says nothing, and so gives no warning.
	var top map[string]jsontext.Value
	_ = json.Unmarshal(schema, &top)
	_ = json.Unmarshal(top["properties"], &s.properties)
	_ = json.Unmarshal(top["required"], &s.required)
	s.open = len(s.properties) == 0 && top["additionalProperties"] == nil
	for _, keyword := range []string{"additionalProperties", "unevaluatedProperties", "patternProperties", "dependentSchemas", "$ref", "allOf", "anyOf", "oneOf", "if"} {
		s.open = s.open || top[keyword] != nil && top[keyword].Kind() != 'f'
	}
	return s
}

func (s shape) lacks(name string) bool {
	return !s.open && s.properties[name] == nil && !slices.Contains(s.required, name)
}

// LintArguments says where a node's arguments are unlikely to fit its tool's schema.
// Arguments that are one expression are known only when the step runs.
func (n *Node) LintArguments(schema jsontext.Value) (warnings []string) {
	var given map[string]jsontext.Value
	if len(n.Arguments) > 0 && json.Unmarshal(n.Arguments, &given) != nil {
		return nil
	}
	tool := shapeOf(schema)
	for _, name := range tool.required {
		if given[name] == nil {
			warnings = append(warnings, fmt.Sprintf("%s%s requires the argument %.80q, so the step fails unless a rule supplies it", About(n), n.Tool, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if tool.lacks(name) {
			warnings = append(warnings, fmt.Sprintf("%s%s does not declare the argument %.80q", About(n), n.Tool, name))
		}
	}
	return warnings
}
