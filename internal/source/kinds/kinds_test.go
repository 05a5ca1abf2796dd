package kinds_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source/kinds"
)

func spec(t *testing.T, text string) *kinds.Spec {
	var s kinds.Spec
	require.NoError(t, json.Unmarshal([]byte(text), &s, json.RejectUnknownMembers(true)))
	return &s
}

// In each spec, BOUND is a part that an approval binds, and FREE one that it does not.
func TestDestination(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`{"mcp":{"url":"https://BOUND","timeout":"FREE"}}`,
		`{"mcp":{"command":["a","BOUND"],"timeout":"FREE"}}`,
		`{"mcp":{"headers":{"A":"BOUND"},"timeout":"FREE"}}`,
		`{"openapi":{"document":"BOUND","file":"FREE"}}`,
		`{"openapi":{"credential":{"bearer":"BOUND"},"timeout":"FREE"}}`,
		`{"tools":[{"name":"t","script":"BOUND"},{"name":"other","script":"FREE"}]}`,
		`{"tools":[{"name":"t","description":"FREE","http":{"url":"BOUND"}}]}`,
	} {
		before := spec(t, text).Destination("t")
		require.NotEqual(t, before, spec(t, strings.Replace(text, "BOUND", "x", 1)).Destination("t"), text)
		require.Equal(t, before, spec(t, strings.Replace(text, "FREE", "x", 1)).Destination("t"), text)
	}
}

func TestNeedsAdmin(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		`{"mcp":{"command":["a"]}}`:                                       true,
		`{"builtin":{"kind":"files","root":"/srv"}}`:                      true,
		`{"builtin":{"kind":"http_client","allow_private":["10.0.0.1"]}}`: true,
		`{"builtin":{"kind":"http_client"}}`:                              false,
		`{"mcp":{"url":"https://example.com"}}`:                           false,
	} {
		require.NoError(t, spec(t, text).Validate())
		require.Equal(t, want, spec(t, text).NeedsAdmin(), text)
	}
}

func TestExactlyOneKind(t *testing.T) {
	t.Parallel()
	for _, text := range []string{`{}`, `{"mcp":{"command":["a"]},"builtin":{"kind":"memory"}}`} {
		require.ErrorContains(t, spec(t, text).Validate(), "exactly one")
	}
}
