package examples_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
)

func TestNoExampleReplacesWhatAnotherDefines(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("*/holdpoint.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	definedIn := map[string]string{}
	for _, file := range append(files, "holdpoint.yaml", "shop.yaml") {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var lists map[string]jsontext.Value
		require.NoError(t, config.Unmarshal("", string(text), &lists))
		for _, kind := range []string{"agents", "sources", "servers", "workflows"} {
			var docs []struct {
				Name string `json:"name"`
			}
			if lists[kind] != nil {
				require.NoError(t, json.Unmarshal(lists[kind], &docs))
			}
			for _, doc := range docs {
				name := kind + "/" + doc.Name
				require.Empty(t, definedIn[name], "%s defines %s again", file, name)
				definedIn[name] = file
			}
		}
	}
	require.Contains(t, definedIn, "workflows/refund")
}
