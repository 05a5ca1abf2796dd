package config

import (
	"errors"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/policy"
)

// Schema returns the JSON Schema of a file, for editors. It knows names and types; the validator knows the rest.
func Schema() (*jsonschema.Schema, error) {
	types := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[jsontext.Value]():  {},
		reflect.TypeFor[policy.Duration](): {Type: "string", Description: "Such as 90s, 10m, 24h or 30d."},
	}
	addEnum(types, policy.BehaviourRead, policy.BehaviourWrite, policy.BehaviourDelete)
	addEnum(types, policy.LevelFull, policy.LevelSupervised, policy.LevelReadOnly)
	addEnum(types, policy.RoleOwner, policy.RoleAdmin, policy.RoleMember)
	addEnum(types, policy.ChannelPortal, policy.ChannelAPI, policy.ChannelSlack)
	addEnum(types, policy.ByKey, policy.ByUser, policy.ByAgent, policy.ByAll)
	addEnum(types, policy.OnPauseDeny, policy.OnPauseHold)
	addEnum(types, PerUserSecret, PerUserOAuth)
	addEnum(types, FormatSlack, FormatJSON)
	// Nodes hold lists of nodes, which only a reference can say.
	types[reflect.TypeFor[[]flow.Node]()] = &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Ref: "#/$defs/node"}}
	options := &jsonschema.ForOptions{TypeSchemas: types}
	node, nodeErr := jsonschema.For[flow.Node](options)
	schema, err := jsonschema.For[File](options)
	if err := errors.Join(nodeErr, err); err != nil {
		return nil, err
	}
	schema.Defs = map[string]*jsonschema.Schema{"node": node}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "Holdpoint configuration"
	return schema, nil
}

func addEnum[T ~string](types map[reflect.Type]*jsonschema.Schema, values ...T) {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	types[reflect.TypeFor[T]()] = schema
}
