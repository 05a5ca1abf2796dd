package config

import (
	"errors"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/source/builtin"
	"github.com/holdpoint/holdpoint/policy"
)

// Schema returns the JSON Schema of a file, for editors. It has names, types and each field's doc tag; the validator knows the rest.
func Schema() (*jsonschema.Schema, error) {
	types := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[jsontext.Value]():  {},
		reflect.TypeFor[policy.Duration](): {Type: "string", Examples: []any{"90s", "10m", "24h", "30d"}},
		// The parser reads PORT: 8080 as text.
		reflect.TypeFor[map[string]string](): {
			Type: "object", AdditionalProperties: &jsonschema.Schema{Types: []string{"string", "number", "boolean"}},
		},
	}
	addEnum(types, policy.BehaviourRead, policy.BehaviourWrite, policy.BehaviourDelete)
	addEnum(types, policy.LevelFull, policy.LevelSupervised, policy.LevelReadOnly)
	addEnum(types, policy.RoleOwner, policy.RoleAdmin, policy.RoleMember)
	addEnum(types, policy.ChannelPortal, policy.ChannelAPI, policy.ChannelSlack)
	addEnum(types, policy.ByKey, policy.ByUser, policy.ByAgent, policy.ByAll)
	addEnum(types, policy.OnPauseDeny, policy.OnPauseHold)
	addEnum(types, PerUserSecret, PerUserOAuth)
	addEnum(types, FormatSlack, FormatJSON)
	addEnum(types, builtin.Files, builtin.Memory, builtin.HTTPClient, builtin.CodeRunner, builtin.WorkflowBuilder)
	// Nodes hold lists of nodes, which only a reference can say.
	types[reflect.TypeFor[[]flow.Node]()] = &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Ref: "#/$defs/node"}}
	options := &jsonschema.ForOptions{TypeSchemas: types}
	node, nodeErr := jsonschema.For[flow.Node](options)
	schema, err := jsonschema.For[File](options)
	if err := errors.Join(nodeErr, err); err != nil {
		return nil, err
	}
	describe(node, reflect.TypeFor[flow.Node]())
	describe(schema, reflect.TypeFor[File]())
	schema.Defs = map[string]*jsonschema.Schema{"node": node}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "Holdpoint configuration"
	return schema, nil
}

// describe gives the schema of t, at every depth, what the tags of its fields say.
func describe(schema *jsonschema.Schema, t reflect.Type) {
	switch {
	case t.Kind() == reflect.Pointer:
		describe(schema, t.Elem())
	case t.Kind() == reflect.Slice && schema.Items != nil:
		describe(schema.Items, t.Elem())
	case t.Kind() == reflect.Struct && schema.Properties != nil:
		for _, f := range fieldsOf(t) {
			property := schema.Properties[f.name]
			property.Description = f.Tag.Get("doc")
			if f.Tag.Get("restricts") != "" {
				property.Types = slices.DeleteFunc(slices.Clone(property.Types), func(name string) bool { return name == "null" })
			}
			describe(property, f.Type)
		}
	}
}

func addEnum[T ~string](types map[reflect.Type]*jsonschema.Schema, values ...T) {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	types[reflect.TypeFor[T]()] = schema
}
