package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/policy"
)

func schema(t testing.TB, text string) *policy.Schema {
	t.Helper()
	compiled, err := policy.CompileSchema(jsontext.Value(text))
	require.NoError(t, err)
	return compiled
}

func TestSchemasAsUpstreamsWriteThem(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, head, property, good, bad string }{
		{"an unknown draft", `"$schema":"https://example.com/mine",`, `{"type":"string"}`, `"a"`, `1`},
		{"a format", `"$schema":"http://json-schema.org/draft-07/schema#",`, `{"type":"string","format":"date-time"}`, `"today"`, `1`},
		{"a tuple of an old draft", ``, `{"items":[{"type":"string"}]}`, `["a",1]`, `[1]`},
		{"nullable", ``, `{"type":"string","enum":["a"],"nullable":true}`, `null`, `"b"`},
		{"a boolean exclusiveMinimum", ``, `{"minimum":1,"exclusiveMinimum":true}`, `2`, `1`},
		{"a boolean required", ``, `{"type":"string","required":true}`, `"a"`, `1`},
		{"a property named required", ``, `{"properties":{"required":{"type":"boolean"}}}`, `{"required":true}`, `{"required":1}`},
		{"a lookahead", ``, `{"type":"string","pattern":"^(?!\\.)[a-z]+$"}`, `"a"`, `1`},
		{"unicode escapes", ``, `{"pattern":"^[\\u00e0-\\u00ff\\u{1F600}]+$"}`, `"é😀"`, `"e"`},
		{"recursion", ``, `{"anyOf":[{"type":"null"},{"type":"object","$ref":"#"}]}`, `{"v":{"v":null}}`, `{"v":1}`},
	} {
		compiled := schema(t, `{`+c.head+`"properties":{"v":`+c.property+`}}`)
		require.NoError(t, compiled.Validate(jsontext.Value(`{"v":`+c.good+`}`)), c.name)
		require.Error(t, compiled.Validate(jsontext.Value(`{"v":`+c.bad+`}`)), c.name)
	}
	require.NoError(t, schema(t, ``).Validate(jsontext.Value(`{"a":1}`)))
}

func TestValidationCannotBeMadeExponential(t *testing.T) {
	t.Parallel()
	filter := schema(t, `{"oneOf":[{"properties":{"op":{"const":"and"},"of":{"$ref":"#"}}},{"properties":{"op":{"const":"or"},"of":{"$ref":"#"}}}]}`)
	nested := func(depth int) jsontext.Value {
		return jsontext.Value(strings.Repeat(`{"op":"or","of":`, depth) + `{"op":"or"}` + strings.Repeat("}", depth))
	}
	require.NoError(t, filter.Validate(nested(8)))
	require.ErrorContains(t, filter.Validate(nested(60)), "too deeply nested")
}

func TestBrokenSchemasAreErrors(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(file, []byte(`{}`), 0o600))
	for _, text := range []string{`{`, `5`, `{"type":"text"}`, `{"$ref":"#/nowhere"}`, `{"$ref":"file://` + file + `"}`} {
		_, err := policy.CompileSchema(jsontext.Value(text))
		require.Error(t, err, text)
	}
}
