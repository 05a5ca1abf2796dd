package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/internal/config"
)

func TestSchemaAcceptsTheExamplesAndRefusesMistakes(t *testing.T) {
	t.Parallel()
	schema, err := config.Schema()
	require.NoError(t, err)
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	check := func(text []byte) error {
		var file any
		require.NoError(t, yaml.Unmarshal(text, &file))
		return resolved.Validate(file)
	}

	top, _ := filepath.Glob("../../examples/*.yaml")
	nested, _ := filepath.Glob("../../examples/*/holdpoint.yaml")
	require.NotEmpty(t, top)
	for _, path := range append(top, nested...) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, check(text), path)
	}
	require.Error(t, check([]byte(`agents: [{name: a, levle: full}]`)))
	require.Error(t, check([]byte(`agents: [{name: a, level: total}]`)))
	require.Error(t, check([]byte(`workflows: [{name: w, server: s, nodes: [{id: p, parallel: [{nodes: [{id: a, wiat: 1s}]}]}]}]`)))
}
