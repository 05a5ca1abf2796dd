package mcp_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/npmtest"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin    = "admin@example.com"
	endpoint = "/mcp/main"
	patience = 90 * time.Second

	people = `
users: [{email: admin@example.com, role: admin}]
agents: [{name: helper, level: full}]
`
)

// fixture is a Holdpoint whose server main has the source up. Its tool pay is held, and wipe is denied.
type fixture struct {
	*servicetest.Holdpoint
	upstream *mcptest.Server
	key      *servicetest.Client
}

const amountSchema = `{"type":"object","properties":{"amount":{"$ref":"#/$defs/amount"}},"required":["amount"],` +
	`"additionalProperties":false,"$defs":{"amount":{"type":"number"}}}`

// start takes further settings of the server, such as "wait: 1m".
func start(tb testing.TB, settings string, tools ...mcptest.Tool) *fixture {
	tb.Helper()
	upstream := mcptest.New(tb, append(tools,
		mcptest.Tool{Name: "echo"},
		mcptest.Tool{Name: "pay", OutputSchema: amountSchema},
		mcptest.Tool{Name: "wipe", OutputSchema: amountSchema},
		mcptest.Tool{Name: "salary", OutputSchema: amountSchema},
	)...)
	h := servicetest.Start(tb, people+fmt.Sprintf(`
sources:
  - name: up
    mcp: {url: %q}
    rules:
      - {name: payments, match: {tool: pay}, actions: [{hold: {}}]}
      - {name: no wiping, match: {tool: wipe}, actions: [{deny: Never wipe.}]}
      - {name: private, match: {tool: salary}, actions: [{redact: [amount]}]}
servers:
  - name: main
    sources: [up]
    %s
`, upstream.URL, settings))
	return &fixture{h, upstream, h.Key(admin, "helper").With("Accept", "application/json, text/event-stream")}
}

// result is what the tests read of a tool result.
type result struct {
	Content []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"content"`
	Structured jsontext.Value `json:"structuredContent"`
	IsError    bool           `json:"isError"`
	Meta       struct {
		Call gate.Call `json:"holdpoint/call"`
	} `json:"_meta"`
}

func (r result) text() (text string) {
	for _, part := range r.Content {
		text += part.Text + "\n"
	}
	return text
}

func decode[T any](t *testing.T, raw jsontext.Value) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(raw, &value), "%s", raw)
	return value
}

func rpc(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

func calling(tool, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)
}

// messages returns every message of a reply, whether it is JSON or a stream.
func messages(t *testing.T, resp *servicetest.Response) (all []*mcpwire.Message) {
	t.Helper()
	var replies mcpwire.Replies
	replies.Start(&http.Response{Header: resp.Header, Body: io.NopCloser(strings.NewReader(resp.Body))})
	for data, err := replies.Next(); err == nil; data, err = replies.Next() {
		all = append(all, decode[*mcpwire.Message](t, data))
	}
	require.NotEmpty(t, all, resp.Body)
	return all
}

func ask(t *testing.T, key *servicetest.Client, method, params string) *mcpwire.Message {
	t.Helper()
	all := messages(t, key.Post(endpoint, rpc(method, params)))
	return all[len(all)-1]
}

// askSessionless asks in the sessionless generation, as a client that has the tasks extension.
func askSessionless(t *testing.T, key *servicetest.Client, method, params string) *mcpwire.Message {
	t.Helper()
	key = key.With(mcpwire.HeaderRevision, mcpwire.Sessionless).With(mcpwire.HeaderMethod, method).
		With(mcpwire.HeaderName, mcpwire.NameOf(method, []byte(params)))
	return ask(t, key, method, string(mcpwire.With([]byte(params), `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
		`"io.modelcontextprotocol/clientCapabilities":{"extensions":{"io.modelcontextprotocol/tasks":{}}}}`)))
}

func call(t *testing.T, key *servicetest.Client, tool, arguments string) result {
	t.Helper()
	m := ask(t, key, "tools/call", calling(tool, arguments))
	require.Nil(t, m.Error, "%+v", m.Error)
	return decode[result](t, m.Result)
}

func statusOf(approvalID string) string {
	return fmt.Sprintf(`{"approval_id":%q,"wait_seconds":50}`, approvalID)
}

// typescript connects the official TypeScript client, and returns a way to call its methods with arguments in JSON.
func typescript(t *testing.T, key *servicetest.Client) func(method, arguments string) jsontext.Value {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "node", "testdata/client.mjs", npmtest.Path(t, "@modelcontextprotocol/sdk"), key.URL+endpoint, key.Secret)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	lines := bufio.NewReader(out)
	return func(method, arguments string) jsontext.Value {
		t.Helper()
		_, err := fmt.Fprintf(in, "[%q,%s]\n", method, arguments)
		require.NoError(t, err)
		line, err := lines.ReadBytes('\n')
		require.NoError(t, err)
		reply := decode[mcpwire.Object](t, line)
		require.Nil(t, reply["error"], "%s %s: %s", method, arguments, line)
		return reply["result"]
	}
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(key *servicetest.Client) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: key.URL + endpoint, HTTPClient: &http.Client{Transport: bearer(key.Secret)}}
}

// connect connects the official Go client in a revision.
func connect(t *testing.T, over sdk.Transport, revision string, opts *sdk.ClientOptions) *sdk.ClientSession {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, opts).
		Connect(t.Context(), over, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	require.Equal(t, revision, session.InitializeResult().ProtocolVersion)
	return session
}

func receive[T any](t *testing.T, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return v
}
