package openapi_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/openapi"
	"github.com/holdpoint/holdpoint/internal/source/sourcetest"
)

func publicDocument(tb testing.TB, name string) []byte {
	text, err := os.ReadFile(filepath.Join("..", "..", "..", "..", "shared", "openapi", name))
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skipf("%s is not in ../shared/openapi, beside the checkout", name)
	}
	require.NoError(tb, err)
	return text
}

func loadForValidator(t *testing.T, text []byte) *openapi3.T {
	var raw map[string]any
	if json.Unmarshal(text, &raw) != nil || raw["swagger"] == nil {
		doc, err := openapi3.NewLoader().LoadFromData(text)
		require.NoError(t, err)
		return doc
	}

	// kin-openapi cannot read how Slack describes its replies. No request depends on them.
	delete(raw, "definitions")
	for _, item := range raw["paths"].(map[string]any) {
		for _, operation := range item.(map[string]any) {
			delete(operation.(map[string]any), "responses")
		}
	}
	text, err := json.Marshal(raw)
	require.NoError(t, err)
	var swagger openapi2.T
	require.NoError(t, swagger.UnmarshalJSON(text))
	doc, err := openapi2conv.ToV3(&swagger)
	require.NoError(t, err)
	return doc
}

// validatingAPI names the operation of a request that kin-openapi finds valid, and answers 400 to any other.
// The importer shares no code with that library.
func validatingAPI(t *testing.T, text []byte) *sourcetest.API {
	doc := loadForValidator(t, text)
	doc.Servers = nil
	router, err := gorillamux.NewRouter(doc)
	require.NoError(t, err)

	return sourcetest.NewAPI(t, func(w http.ResponseWriter, r *http.Request) {
		route, variables, err := router.FindRoute(r)
		if err == nil {
			err = openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
				Request: r, Route: route, PathParams: variables,
				Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
			})
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_, _ = w.Write([]byte(route.Operation.OperationID))
	})
}

// sample makes a value from a tool's schema alone, with every field or only the required ones.
func sample(schema map[string]any, everything bool) any {
	if values, ok := schema["enum"].([]any); ok {
		return values[0]
	}
	switch schema["type"] {
	case "integer":
		return 7
	case "number":
		return 1.5
	case "boolean":
		return true
	case "array":
		items, _ := schema["items"].(map[string]any)
		return []any{sample(items, everything), sample(items, everything)}
	case "object":
		object := map[string]any{}
		properties, _ := schema["properties"].(map[string]any)
		required, _ := schema["required"].([]any)
		for name, property := range properties {
			if everything || slices.Contains(required, any(name)) {
				object[name] = sample(property.(map[string]any), everything)
			}
		}
		return object
	}
	if schema["format"] == "date-time" {
		return "2030-01-02T03:04:05Z"
	}
	return "a b&c=d"
}

func compile(t *testing.T, tool *source.Tool) *jsonschema.Schema {
	t.Helper()
	require.Empty(t, tool.Problem, tool.Name)
	schema, err := jsonschema.UnmarshalJSON(strings.NewReader(string(tool.InputSchema)))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("tool.json", schema))
	compiled, err := compiler.Compile("tool.json")
	require.NoError(t, err, tool.Name)
	return compiled
}

func validate(t *testing.T, tool *source.Tool, arguments string) error {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(arguments))
	require.NoError(t, err)
	return compile(t, tool).Validate(value)
}

func TestEveryOperationOfPublicDocuments(t *testing.T) {
	t.Parallel()
	for name, operations := range map[string]int{"petstore.yaml": 19, "slack.json": 174} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := publicDocument(t, name)
			src := open(t, openapi.Spec{Document: string(text), URL: validatingAPI(t, text).URL})
			tools, err := src.Tools(t.Context())
			require.NoError(t, err)
			require.Len(t, tools, operations)

			refused := 0
			for _, tool := range tools {
				var schema map[string]any
				require.NoError(t, json.Unmarshal(tool.InputSchema, &schema))
				for _, everything := range []bool{false, true} {
					arguments, err := json.Marshal(sample(schema, everything))
					require.NoError(t, err)
					require.NoError(t, validate(t, &tool, string(arguments)), tool.Name)
					result := sourcetest.MustCall(t, src, tool.Name, string(arguments))
					require.JSONEq(t, `{"content":[{"type":"text","text":"`+tool.Name+`"}]}`, string(result.JSON), "%s", arguments)
				}
				if result, _ := sourcetest.Call(t, src, tool.Name, `{}`); result.IsError {
					refused++
				}
			}
			require.Positive(t, refused, "the validator refuses nothing, not even missing arguments")
		})
	}
}

func BenchmarkImportSlack(b *testing.B) {
	text := publicDocument(b, "slack.json")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		_, err := openapi.Open(openapi.Spec{Document: string(text)}, source.Options{}).Tools(b.Context())
		require.NoError(b, err)
	}
}
