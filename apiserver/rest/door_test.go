package rest_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func startDoor(t *testing.T) (*servicetest.Holdpoint, *mcptest.Server, *servicetest.Client) {
	t.Helper()
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "echo"})
	h := servicetest.Start(t, `
users: [{email: admin@example.com, role: owner}, {email: member@example.com}]
agents: [{name: helper, level: full}]
sources: [{name: up, mcp: {url: "`+upstream.URL+`"}}]
servers: [{name: main, sources: [up]}]`)
	return h, upstream, h.Key("member@example.com", "helper")
}

func TestBadCallsGetAProblemThatNamesTheCause(t *testing.T) {
	_, upstream, key := startDoor(t)
	const call = `{"server":"main","tool":"up__echo"`
	for _, c := range []struct {
		query, body string
		status      int
		says        string
	}{
		{"", ``, 400, "not valid JSON"},
		{"", call + `,}`, 400, "not valid JSON"},
		{"", call + `} {}`, 400, "not valid JSON"},
		{"", `[]`, 400, "A call is a JSON object"},
		{"", `{"server":"main"}`, 400, "A call is a JSON object"},
		{"", `{"server":"main","tool":7}`, 400, "A call is a JSON object"},
		{"", call + `,"args":{}}`, 400, `\"args\" is unknown`},
		{"", call + `,"tool":"up__other"}`, 400, `\"tool\" is unknown or repeated`},
		{"?wait=soon", call + `}`, 400, "wait must be a duration"},
		{"", call + `,"thread_id":"a\u0000"}`, 422, "thread_id holds a NUL"},
		{"", call + `,"justification":"` + strings.Repeat("x", 4001) + `"}`, 422, "justification is longer"},
		{"", call + `,"arguments":{"a":"` + strings.Repeat("x", gate.MaxBody) + `"}}`, 413, "too_large"},
		{"", `{"server":"other","tool":"up__echo"}`, 404, "server_not_found"},
		{"", `{"server":"main","tool":"up__\u0000"}`, 404, "tool_not_found"},
	} {
		reply := key.Post("/v1/calls"+c.query, c.body).Want(c.status)
		require.Equal(t, problem.MediaType, reply.Header.Get("Content-Type"))
		require.Contains(t, reply.Body, c.says)
	}
	for _, arguments := range []string{`{"a":1,"a":2}`, `[1]`, `"text"`, "{\"a\":\"\xff\"}"} {
		denied := key.Post("/v1/calls", call+`,"arguments":`+arguments+`}`).Want(http.StatusForbidden).Call()
		require.Equal(t, "invalid_arguments", denied.Reason, arguments)
	}
	require.Empty(t, upstream.Calls())
	key.Post("/v1/calls?wait=30", call+`}`).Want(http.StatusOK)
}

func TestJournalPagesAndKeepsMembersToTheirOwnEvents(t *testing.T) {
	h, _, key := startDoor(t)
	for range 3 {
		key.CallIn("=cmd()", "main", "up__echo", `{}`)
	}
	h.Key("admin@example.com", "helper").Call("main", "up__echo", `{}`)
	admin, member := h.Session("admin@example.com"), h.Session("member@example.com")
	require.Len(t, admin.Journal("kind=decision"), 4)
	require.Len(t, member.Journal("kind=decision"), 3)
	require.Empty(t, member.Journal("user=admin@example.com"))
	require.Empty(t, admin.Journal("until=2020-01-01T00:00:00Z"))

	page := servicetest.Decode[rest.List[journal.Entry]](admin.Get("/v1/journal?kind=decision&limit=3"))
	last := servicetest.Decode[rest.List[journal.Entry]](admin.Get("/v1/journal?kind=decision&limit=3&cursor=" + *page.Next))
	require.Len(t, last.Items, 1)
	require.Nil(t, last.Next)

	file := admin.Get("/v1/journal.csv?kind=decision").Want(http.StatusOK).Body
	require.Equal(t, 3, strings.Count(file, ",'=cmd(),"))
	require.NotContains(t, file, "truncated")
}

func TestExportStopsAtItsLimitWithAMarker(t *testing.T) {
	h, _, _ := startDoor(t)
	person := h.Policy.Workspace(h.Workspace).Users["admin@example.com"].Person("api")
	for range journal.MaxCSVRows + 1 {
		h.Journal.AddEvent(journal.Refusal(person, "forbidden", "GET", "/", "/"))
	}
	lines := strings.Split(strings.TrimSpace(h.DataDir().Get("/v1/journal.csv?kind=refusal").Body), "\n")
	require.Len(t, lines, 1+journal.MaxCSVRows+1)
	require.Contains(t, lines[len(lines)-1], "truncated at 10000 rows")
}

func TestDocumentDescribesEveryVersionedRoute(t *testing.T) {
	h, _, _ := startDoor(t)
	document, err := openapi3.NewLoader().LoadFromData([]byte(h.Anonymous().Get(rest.DocumentPath).Want(http.StatusOK).Body))
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	parameter := regexp.MustCompile(`:(\w+)`)
	for _, route := range h.Router.Routes() {
		if strings.HasPrefix(route.Path, "/v1/") {
			item := document.Paths.Value(parameter.ReplaceAllString(route.Path, "{$1}"))
			require.NotNil(t, item, route.Path)
			require.NotNil(t, item.GetOperation(route.Method), route.Path)
		}
	}
}
