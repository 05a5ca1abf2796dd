package catalog_test

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/source/sourcetest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin, member = "admin@example.com", "member@example.com"

	people = `
users: [{email: admin@example.com, role: owner}, {email: member@example.com, role: member}]
agents: [{name: helper, level: full}, {name: other, level: full}, {name: reader, level: read_only}]
`
)

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the condition never held")
	}
}

func health(c *servicetest.Client, name string) catalog.Health {
	return servicetest.Decode[catalog.Health](c.Get("/v1/sources/" + name + "/health").Want(http.StatusOK))
}

func test(c *servicetest.Client, name string) catalog.Health {
	return servicetest.Decode[catalog.Health](c.Post("/v1/sources/"+name+"/test", "").Want(http.StatusOK))
}

func changes(c *servicetest.Client, name string) rest.ToolChanges {
	return servicetest.Decode[rest.ToolChanges](c.Get("/v1/sources/" + name + "/changes").Want(http.StatusOK))
}

// served describes what a key is offered.
func served(key *servicetest.Client) []string {
	var tools []string
	for _, tool := range servicetest.Decode[rest.List[rest.ServedTool]](key.Get("/v1/servers/main/tools").Want(http.StatusOK)).Items {
		tools = append(tools, strings.TrimSpace(fmt.Sprintf("%s %s %s", tool.Name, tool.Behaviour, tool.Description)))
	}
	return tools
}

func TestChangedToolsKeepTheirPinsUntilAnAdminAccepts(t *testing.T) {
	t.Parallel()
	up := mcptest.New(t, mcptest.Tool{Name: "drop", Description: "old"}, mcptest.Tool{Name: "gone"}, mcptest.Tool{Name: "look", Annotations: mcptest.Read})
	configuration := people + `
sources: [{name: up, owner: member@example.com, trust_reads: true, mcp: {url: "` + up.URL + `", headers: {X-Token: first}}}]
servers: [{name: main, sources: [up]}]`
	h := servicetest.Start(t, configuration)
	boss, owner, key, reader := h.Session(admin), h.Session(member), h.Key(admin, "helper"), h.Key(admin, "reader")
	require.Equal(t, store.CallSucceeded, reader.Call("main", "up__look", `{}`).Status)

	up.SetTools(
		mcptest.Tool{Name: "drop", Description: "new", Annotations: mcptest.Read},
		mcptest.Tool{Name: "fresh", Annotations: mcptest.Read},
		mcptest.Tool{Name: "look", Annotations: mcptest.Write},
	)
	eventually(t, func() bool { return len(served(key)) == 3 && strings.HasPrefix(served(key)[1], "up__fresh") })
	pinned := []string{"up__drop delete old", "up__fresh delete", "up__look write"}
	require.Equal(t, pinned, served(key))
	for _, tool := range []string{"up__drop", "up__fresh", "up__look"} {
		require.Equal(t, "read_only", reader.Call("main", tool, `{}`).Reason)
	}

	var story []string
	for _, event := range boss.Journal("kind=change&source=up") {
		if event.Tool != "" {
			story = append(story, fmt.Sprint(event.Outcome, " ", event.Tool, event.Management.Fields))
		}
	}
	require.ElementsMatch(t, []string{
		"tool_changed drop[annotations behaviour description]", "tool_added fresh[]", "tool_removed gone[]", "tool_changed look[annotations behaviour]",
	}, story)

	h.Apply(strings.Replace(configuration, "first", "rotated", 1))
	require.Equal(t, pinned, served(key), "saving the source accepts nothing")

	const accept = "/v1/sources/up/changes/accept"
	seen := changes(owner, "up")
	require.Len(t, seen.Items, 4)
	owner.Post(accept, fmt.Sprintf(`{"revision":%d}`, seen.Revision)).Want(http.StatusForbidden)
	boss.Post(accept, fmt.Sprintf(`{"revision":%d}`, seen.Revision-1)).Want(http.StatusConflict)
	boss.Post(accept, fmt.Sprintf(`{"revision":%d,"tools":["nothing"]}`, seen.Revision)).Want(http.StatusUnprocessableEntity)

	boss.Post(accept, fmt.Sprintf(`{"revision":%d,"tools":["drop"]}`, seen.Revision)).Want(http.StatusOK)
	require.Equal(t, []string{"up__drop read new", "up__fresh delete", "up__look write"}, served(key))
	boss.Post(accept, fmt.Sprintf(`{"revision":%d}`, changes(boss, "up").Revision)).Want(http.StatusOK)
	require.Zero(t, test(boss, "up").Changes)
	require.Equal(t, store.CallSucceeded, reader.Call("main", "up__fresh", `{}`).Status)
	require.Len(t, boss.Journal("outcome=tool_accepted&user="+admin), 4)
}

func TestOneBadSourceLeavesTheOthersWorking(t *testing.T) {
	t.Parallel()
	good := mcptest.New(t, mcptest.Tool{Name: "fine"}, mcptest.Tool{Name: "twin"}, mcptest.Tool{Name: "twin"},
		mcptest.Tool{Name: "broken", InputSchema: `{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}`})
	behind := mcptest.New(t, mcptest.Tool{Name: "tool"})
	var mode atomic.Value
	mode.Store("down")
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch mode.Load() {
		case "down":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "hanging":
			select {
			case <-r.Context().Done():
			case <-t.Context().Done():
			}
		default:
			behind.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(flaky.Close)

	h := servicetest.Start(t, people+fmt.Sprintf(`
sources: [{name: flaky, mcp: {url: %q}}, {name: good, mcp: {url: %q}}]
servers: [{name: main, sources: [flaky, good]}]`, flaky.URL, good.URL))
	boss, key := h.Session(admin), h.Key(admin, "helper")
	require.Equal(t, []string{"good__fine delete"}, served(key))
	require.Equal(t, 2, health(boss, "good").Flagged)
	require.Contains(t, boss.Get("/v1/sources/good/tools").Body, "Its input schema cannot be used")
	require.NotNil(t, test(boss, "flaky").FailingSince)
	h.Session(member).Get("/v1/sources/good/health").Want(http.StatusForbidden)

	mode.Store("up")
	eventually(t, func() bool { return len(served(key)) == 2 })
	require.Equal(t, "ok", health(boss, "flaky").Status)

	h.Stop()
	mode.Store("hanging")
	key = key.On(h.Replica())
	require.Equal(t, []string{"flaky__tool delete", "good__fine delete"}, served(key))
	require.Equal(t, store.CallSucceeded, key.Call("main", "good__fine", `{}`).Status)
}

func TestAwkwardNamesAreServedApartAndRuledByTheirRealNames(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("long", 30)
	tools := []mcptest.Tool{{Name: "a.b"}, {Name: "a/b"}, {Name: "a b"}, {Name: "a_b"}, {Name: long + "1"}, {Name: long + "2"}}
	one, two := mcptest.New(t, tools...), mcptest.New(t, tools...)
	h := servicetest.Start(t, people+fmt.Sprintf(`
sources: [{name: one, mcp: {url: %q}, rules: [{name: slash, match: {tool: a/b}, actions: [{deny: Refused.}]}]}, {name: two, mcp: {url: %q}}]
servers: [{name: main, sources: [one, two]}]`, one.URL, two.URL))
	key := h.Key(admin, "helper")

	for _, tool := range served(key) {
		name, _, _ := strings.Cut(tool, " ")
		require.Regexp(t, `^[A-Za-z0-9_-]{1,64}$`, name)
		key.Call("main", name, `{}`)
	}
	called := func(up *mcptest.Server) (names []string) {
		for _, call := range up.Calls() {
			names = append(names, call.Tool)
		}
		return names
	}
	require.ElementsMatch(t, []string{"a.b", "a b", "a_b", long + "1", long + "2"}, called(one))
	require.ElementsMatch(t, append(called(one), "a/b"), called(two))
}

func TestOpenAPISourceThroughTheGate(t *testing.T) {
	t.Parallel()
	api := sourcetest.NewAPI(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"price":10.10,"card":"4242"}`)) })
	configuration := people + `
sources:
  - name: shop
    openapi:
      url: ` + api.URL + `
      credential: {bearer: s3cret}
      document: |
        openapi: 3.1.0
        paths:
          /items/{id}: {get: {operationId: show}, delete: {operationId: remove}}
    rules:
      - {name: hide, actions: [{redact: [card]}]}
      - {name: review, match: {method: DELETE, path: "/items/*"}, actions: [{hold: {}}]}
servers: [{name: main, sources: [shop]}]`
	h := servicetest.Start(t, configuration)
	boss, key := h.Session(admin), h.Key(admin, "helper")

	result := string(key.Call("main", "shop__show", `{"id":"../admin"}`).Result)
	require.Contains(t, result, "10.10")
	require.NotContains(t, result, "4242")
	require.Equal(t, "/items/..%2Fadmin", api.Last(t).RequestURI)
	require.Equal(t, "Bearer s3cret", api.Last(t).Header.Get("Authorization"))
	require.Equal(t, store.CallNotRun, key.Call("main", "shop__show", `{"id":".."}`).Status)

	held := key.Call("main", "shop__remove", `{"id":"1"}`)
	h.Apply(strings.Replace(configuration, "/items/{id}", "/items/all/{id}", 1))
	boss.Decide(held.ApprovalID, `{"decision":"approve"}`)
	require.Equal(t, "changed_since_approval", key.Await(held.ID).Reason)
	require.Len(t, api.Requests(), 1)

	require.Equal(t, "ok", test(boss, "shop").Status)
	require.Empty(t, api.Last(t).Header.Get("Authorization"))
	require.Empty(t, changes(boss, "shop").Items, "an admin's own document is pinned as it is saved")
}

func TestMemoryBelongsToOneUserAndAgent(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, people+`
sources: [{name: memory, builtin: {kind: memory}}]
servers: [{name: main, sources: [memory]}]`)
	call := func(key *servicetest.Client, tool, arguments string) string {
		return string(key.Call("main", "memory__"+tool, arguments).Result)
	}
	key := h.Key(admin, "helper")
	call(key, "store", `{"key":"favourite","value":"replaced"}`)
	call(key, "store", `{"key":"favourite","value":{"colour":"Turquoise","id":9007199254740993}}`)
	call(key, "store", `{"key":"second","value":"unrelated"}`)

	for _, arguments := range []string{`{"key":"favourite"}`, `{"query":"turquoise FAV"}`} {
		found := call(h.Key(admin, "helper"), "recall", arguments)
		require.Contains(t, found, `"value":{"colour":"Turquoise","id":9007199254740993}`)
		require.NotContains(t, found, "unrelated")
	}
	for _, stranger := range []*servicetest.Client{h.Key(member, "helper"), h.Key(admin, "other")} {
		require.Contains(t, call(stranger, "recall", `{}`), `{"notes":[]}`)
		require.Contains(t, call(stranger, "forget", `{"key":"favourite"}`), `{"forgotten":false}`)
	}
	rows := storetest.Strings(t, h.Options.DatabaseURL, `SELECT m::text FROM memories m`)
	require.Len(t, rows, 2)
	for _, word := range []string{"favourite", "Turquoise"} {
		require.NotContains(t, strings.Join(rows, ""), hex.EncodeToString([]byte(word)))
	}

	require.Contains(t, call(key, "forget", `{"key":"favourite"}`), `{"forgotten":true}`)
	require.NotContains(t, call(key, "recall", `{}`), "Turquoise")
}
