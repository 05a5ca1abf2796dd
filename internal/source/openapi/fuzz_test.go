package openapi_test

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source/openapi"
)

// A document that is accepted lists its tools, each under a name of its own and with a schema that is JSON. Nothing is called.
func FuzzAnAcceptedDocumentListsWellFormedTools(f *testing.F) {
	for _, document := range []string{
		shop,
		`{"swagger":"2.0","paths":{"/a/{b}":{"post":{"parameters":[{"in":"body","name":"b","schema":{"$ref":"#/definitions/A"}}]}}},` +
			`"definitions":{"A":{"properties":{"a":{"$ref":"#/definitions/A"},"n":{"maximum":1e3,"exclusiveMaximum":true}}}}}`,
		"openapi: 3.0.0\npaths:\n  /a: &a\n    get: {operationId: x, parameters: [{in: query, name: q, schema: {nullable: true, enum: [0x1F, .inf]}}]}\n  /b: {<<: *a}\n",
		"openapi: 3\npaths: &p {/a: *p}", `{"openapi":"3","paths":{"/a":{"$ref":"#/paths/~1a"}}}`,
	} {
		f.Add(document)
	}
	f.Fuzz(func(t *testing.T, document string) {
		spec := openapi.Spec{Document: document, URL: "https://api.example.com"}
		if spec.Validate() != nil {
			return
		}
		tools, err := open(t, spec).Tools(t.Context())
		require.NoError(t, err)
		names := map[string]bool{}
		for _, tool := range tools {
			require.False(t, names[tool.Name], tool.Name)
			names[tool.Name] = true
			require.True(t, tool.InputSchema.IsValid(), "%s", tool.InputSchema)
			require.Equal(t, jsontext.Kind('{'), tool.InputSchema.Kind())
		}
	})
}
