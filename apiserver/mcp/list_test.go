package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func toolNames(t *testing.T, session *sdk.ClientSession) (names []string) {
	t.Helper()
	for tool, err := range session.Tools(t.Context(), nil) {
		require.NoError(t, err)
		names = append(names, tool.Name)
	}
	return names
}

func manyTools(n int) []mcptest.Tool {
	tools := make([]mcptest.Tool, n)
	for i := range tools {
		tools[i] = mcptest.Tool{Name: fmt.Sprintf("tool%04d", i), Description: strings.Repeat("word ", 30), InputSchema: amountSchema, OutputSchema: amountSchema}
	}
	return tools
}

func TestLongListsArePagedAndNarrowedToTheKey(t *testing.T) {
	t.Parallel()
	f := start(t, "", manyTools(2000)...)
	require.Contains(t, string(ask(t, f.key, "tools/list", "{}").Result), "nextCursor")

	distinct := map[string]int{}
	for _, name := range toolNames(t, connect(t, overHTTP(f.key), mcpwire.Sessionless, nil)) {
		distinct[name]++
		require.Equal(t, 1, distinct[name], name)
	}
	require.Len(t, distinct, 2005)

	narrow := f.Key(admin, "helper", account.Reach{Tools: []string{"up__tool1999"}})
	require.Equal(t, []string{"up__tool1999", "approval_status"}, toolNames(t, connect(t, overHTTP(narrow), mcpwire.Sessionless, nil)))
}

func TestClientsHearOfChangesToTheirTools(t *testing.T) {
	t.Parallel()
	for _, revision := range mcpwire.Revisions[:2] {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			f := start(t, "")
			changed := make(chan struct{}, 10)
			session := connect(t, overHTTP(f.key), revision, &sdk.ClientOptions{
				ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changed <- struct{}{} },
			})
			require.Len(t, toolNames(t, session), 5)

			f.upstream.SetTools(mcptest.Tool{Name: "new"}, mcptest.Tool{Name: "pay"}, mcptest.Tool{Name: "salary"}, mcptest.Tool{Name: "wipe"})
			receive(t, changed)
			require.Equal(t, []string{"up__new", "up__pay", "up__salary", "up__wipe", "approval_status"}, toolNames(t, session))
		})
	}
}

func TestOneBadUpstreamOrToolCostsOnlyItself(t *testing.T) {
	t.Parallel()
	odd := []string{"search", "a.b", "a/b", "a b", strings.Repeat("long", 40)}
	tools := []mcptest.Tool{
		{Name: "broken", InputSchema: `{"type":"object","properties":{"a":{"type":"nonsense"}}}`},
		{Name: "loose", InputSchema: `{"properties":{"any":true,"region":{"type":"string","x-mcp-header":"Region"}}}`},
		{Name: "array", OutputSchema: `{"type":"array"}`},
		{Name: "dangling", OutputSchema: `{"type":"object","properties":{"a":{"$ref":"#/$defs/absent"}}}`},
	}
	for _, name := range odd {
		tools = append(tools, mcptest.Tool{Name: name})
	}
	first, second := mcptest.New(t, tools...), mcptest.New(t, mcptest.Tool{Name: "search"})
	down := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(down.Close)
	h := servicetest.Start(t, people+fmt.Sprintf(`
sources:
  - {name: first, mcp: {url: %q}, rules: [{name: by real name, match: {tool: a/b}, actions: [{deny: Not this one.}]}]}
  - {name: second, mcp: {url: %q}}
  - {name: down, mcp: {url: %q}}
  - {name: hung, mcp: {command: [sleep, "600"], timeout: 1s}}
servers: [{name: main, sources: [first, second, down, hung]}]
`, first.URL, second.URL, down.URL))

	client := typescript(t, h.Key(admin, "helper"))
	listed := client("listTools", "{}")
	require.NotContains(t, string(listed), "broken")
	require.NotContains(t, string(listed), "x-mcp-header")
	require.JSONEq(t, `{"resources":[]}`, string(client("listResources", "{}")))

	denied := 0
	for _, tool := range decode[struct {
		Tools []mcpwire.Subject `json:"tools"`
	}](t, listed).Tools {
		require.Regexp(t, `^[A-Za-z0-9_-]{1,64}$`, tool.Name)
		denied += strings.Count(decode[result](t, client("callTool", calling(tool.Name, "{}"))).text(), "Not this one.")
	}
	require.Equal(t, 1, denied)
	var ran []string
	for _, c := range first.Calls() {
		ran = append(ran, c.Tool)
	}
	require.ElementsMatch(t, []string{"loose", "array", "dangling", "search", "a.b", "a b", odd[4]}, ran)
	require.Len(t, second.Calls(), 1)
}

func BenchmarkListTools(b *testing.B) {
	for _, n := range []int{200, 2000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			key := start(b, "", manyTools(n)...).key
			list := func() {
				for params := "{}"; params != `{"cursor":""}`; {
					page := servicetest.Decode[struct {
						Result struct {
							Next string `json:"nextCursor"`
						} `json:"result"`
					}](key.Post(endpoint, rpc("tools/list", params)))
					params = fmt.Sprintf(`{"cursor":%q}`, page.Result.Next)
				}
			}
			list()
			for b.Loop() {
				list()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/tool")
		})
	}
}
