package config_test

import (
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/internal/config"
)

// schemaCheck returns what an editor would say of a file.
func schemaCheck(t *testing.T) func(text string) error {
	t.Helper()
	schema, err := config.Schema()
	require.NoError(t, err)
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	return func(text string) error {
		var file any
		require.NoError(t, yaml.Unmarshal([]byte(text), &file))
		return resolved.Validate(file)
	}
}

func TestSchemaRefusesMistakesOnly(t *testing.T) {
	t.Parallel()
	check := schemaCheck(t)
	require.NoError(t, check(`sources: [{name: s, mcp: {command: [serve], env: {PORT: 8080}}}]`))
	require.NoError(t, check(withAction("hold:")))
	for _, text := range []string{
		`agents: [{name: a, levle: full}]`,
		`agents: [{name: a, level: total}]`,
		`servers: [{name: s, groups: null}]`,
		`sources: [{name: s, builtin: {kind: memry}}]`,
		`workflows: [{name: w, server: s, nodes: [{id: p, parallel: [{nodes: [{id: a, wiat: 1s}]}]}]}]`,
	} {
		require.Error(t, check(text), text)
	}
}

func TestSchemaDescribesEveryField(t *testing.T) {
	t.Parallel()
	var walk func(path string, s *jsonschema.Schema)
	walk = func(path string, s *jsonschema.Schema) {
		if s.Items != nil {
			walk(path, s.Items)
		}
		for name, property := range s.Properties {
			if property.Description == "" {
				t.Errorf("%s.%s needs a doc tag", path, name)
			}
			walk(path+"."+name, property)
		}
	}
	schema, err := config.Schema()
	require.NoError(t, err)
	walk("file", schema)
	walk("node", schema.Defs["node"])
}
