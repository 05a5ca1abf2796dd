package openapi_test

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/openapi"
	"github.com/holdpoint/holdpoint/internal/source/sourcetest"
	"github.com/holdpoint/holdpoint/policy"
)

//go:embed testdata/shop.yaml
var shop string

func open(t *testing.T, spec openapi.Spec) source.Source {
	t.Helper()
	require.NoError(t, spec.Validate())
	src := openapi.Open(spec, source.Options{AllowPrivate: true})
	t.Cleanup(func() { require.NoError(t, src.Close()) })
	return src
}

func TestNamesAndBehaviours(t *testing.T) {
	t.Parallel()
	src := open(t, openapi.Spec{Document: shop})
	for name, want := range map[string]policy.Behaviour{
		"getItem": policy.BehaviourRead, "putItem": policy.BehaviourWrite, "delete_items_id": policy.BehaviourDelete,
		"twice_get_sloppy_undeclared": policy.BehaviourRead, "twice_post_sloppy_undeclared": policy.BehaviourWrite,
	} {
		require.Equal(t, want, sourcetest.Tool(t, src, name).Behaviour, name)
	}
	require.Equal(t, []string{"https://eu.example.com/v1"}, (&openapi.Spec{Document: shop}).URLs())
}

func TestBadOperationsAreFlaggedAlone(t *testing.T) {
	t.Parallel()
	tools, err := open(t, openapi.Spec{Document: shop}).Tools(t.Context())
	require.NoError(t, err)
	want := map[string]string{"dangling": "points at nothing", "outside": "leaves the document", "circular": "points at itself"}
	for _, tool := range tools {
		if problem, bad := want[tool.Name]; bad {
			require.Contains(t, tool.Problem, problem)
			delete(want, tool.Name)
		} else {
			compile(t, &tool)
		}
	}
	require.Empty(t, want)
}

func TestSchemas(t *testing.T) {
	t.Parallel()
	src := open(t, openapi.Spec{Document: shop})
	const sloppy = "twice_post_sloppy_undeclared"
	for _, c := range []struct {
		tool, arguments string
		valid           bool
	}{
		{"createOrder", `{"id":9007199254740993,"parent":{"id":1,"parent":{"id":2}}}`, true},
		{"createOrder", `{"id":9007199254740994}`, false},
		{"createOrder", `{"id":1,"parent":{"id":1,"parent":{"id":"x"}}}`, false},
		{"createOrder", `{"price":1}`, false},
		{"optionalOrder", `{}`, true},
		{"optionalOrder", `{"price":1}`, false},
		{"putItem", `{"id":"a","body":{"id":1}}`, true},
		{"getItem", `{"id":"a","Authorization":"x"}`, false},
		{sloppy, `{"undeclared":"u","name":"xx","code":"200","size":2}`, true},
		{sloppy, `{"undeclared":"u","name":"xx","code":null}`, true},
		{sloppy, `{"undeclared":"u","name":"xx","size":1}`, false},
		{sloppy, `{"undeclared":"u","name":"x"}`, false},
		{sloppy, `{"undeclared":"u"}`, false},
	} {
		err := validate(t, sourcetest.Tool(t, src, c.tool), c.arguments)
		require.Equal(t, c.valid, err == nil, "%s %s: %v", c.tool, c.arguments, err)
	}
}

func TestParentThatListsItsChildren(t *testing.T) {
	t.Parallel()
	src := open(t, openapi.Spec{URL: "https://example.com", Document: `
openapi: 3.0.3
paths:
  /pets: {post: {requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}}}
components:
  schemas:
    Pet:
      required: [kind]
      properties: {kind: {type: string}, friend: {nullable: true, allOf: [{$ref: "#/components/schemas/Pet"}]}}
      oneOf: [{$ref: "#/components/schemas/Cat"}]
    Cat:
      allOf: [{$ref: "#/components/schemas/Pet"}, {properties: {lives: {type: integer}}}]
`})
	tool := sourcetest.Tool(t, src, "post_pets")
	require.NoError(t, validate(t, tool, `{"kind":"cat","lives":9,"friend":{"kind":"cat","lives":1,"friend":null}}`))
	require.Error(t, validate(t, tool, `{"kind":"cat","friend":{"kind":"cat","lives":"many"}}`))
	require.Error(t, validate(t, tool, `{"kind":"cat","friend":{"lives":1}}`))
}

func TestKeywordsOfVersion31(t *testing.T) {
	t.Parallel()
	src := open(t, openapi.Spec{URL: "https://example.com", Document: `{"openapi":"3.1.0","paths":{"/a":{"$ref":"#/components/pathItems/A"}},
		"components":{"pathItems":{"A":{"put":{"requestBody":{"content":{"application/merge-patch+json":{"schema":{"type":"object","properties":{
			"size":{"type":["number","null"],"exclusiveMinimum":0},"kind":{"const":"x"},"any":true,"pair":{"prefixItems":[{"type":"string"}]}}}}}}}}}}}`})
	tool := sourcetest.Tool(t, src, "put_a")
	require.NoError(t, validate(t, tool, `{"size":null,"kind":"x","any":[],"pair":["a",1]}`))
	for _, arguments := range []string{`{"size":0}`, `{"kind":"y"}`, `{"pair":[1]}`} {
		require.Error(t, validate(t, tool, arguments), arguments)
	}
}

func TestUnreadableDocuments(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                          "is missing",
		"a: [":                      "neither JSON nor YAML",
		"<html></html>":             "not Swagger 2.0 or OpenAPI 3",
		`{"openapi":"3.1.0"}`:       "has no paths",
		"openapi: 3.1.0\npaths: {}": "url: is needed",
	} {
		require.ErrorContains(t, (&openapi.Spec{Document: text}).Validate(), want)
	}
}

// Written out in full, each of these schemas would have 2^60 parts.
func TestSharedSchemasDoNotBlowUp(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString("openapi: 3.1.0\nservers: [{url: 'https://example.com'}]\nx-a0: &a0 {type: string}\n")
	for i := range 60 {
		fmt.Fprintf(&text, "x-a%d: &a%d {properties: {l: *a%d, r: *a%d}}\n", i+1, i+1, i, i)
	}
	text.WriteString("components:\n  schemas:\n    s0: {type: string}\n")
	for i := range 3000 {
		fmt.Fprintf(&text, "    s%d: {properties: {l: {$ref: '#/components/schemas/s%d'}, r: {$ref: '#/components/schemas/s%[2]d'}}}\n", i+1, i)
	}
	text.WriteString("paths:\n  /aliases: {post: {requestBody: {content: {application/json: {schema: *a60}}}}}\n")
	text.WriteString("  /refs: {post: {requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/s3000'}}}}}}\n")

	src := open(t, openapi.Spec{Document: text.String()})
	require.Contains(t, sourcetest.Tool(t, src, "post_aliases").Problem, "too large")
	refs := sourcetest.Tool(t, src, "post_refs")
	require.Less(t, len(refs.InputSchema), 70<<10)
	require.NoError(t, validate(t, refs, `{"l":{"r":{}}}`))
}
