package mcpsource_test

import (
	"context"
	stdjson "encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/mcpsource"
)

const patience = time.Minute

// TestMain lets the test binary stand in as a stdio server, and as a Holdpoint that gets killed.
func TestMain(m *testing.M) {
	switch role := os.Getenv("TEST_ROLE"); role {
	case "":
		os.Exit(m.Run())
	case "parent":
		src, _ := mcpsource.Open(command("stubborn"), source.Options{})
		result, _ := src.Call(context.Background(), request("pid", "{}"))
		fmt.Println(string(result.JSON))
		time.Sleep(patience)
	default:
		fmt.Println("a banner that is not JSON")
		_ = officialServer(role == "sessions").Run(context.Background(), &mcp.StdioTransport{})
		if role == "stubborn" {
			time.Sleep(2 * patience)
		}
	}
}

func command(role string) mcpsource.Spec {
	self, _ := os.Executable()
	return mcpsource.Spec{Command: []string{self}, Env: map[string]string{"TEST_ROLE": role}}
}

func text(s string) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s}}}, nil
}

// officialServer is built on the official SDK, so that the other side of the wire is not our own code.
func officialServer(sessionsOnly bool) *mcp.Server {
	opts := &mcp.ServerOptions{
		PageSize:           3,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	}
	if sessionsOnly {
		opts.SupportedProtocolVersions = []string{mcpwire.LastWithSessions}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "official", Version: "1"}, opts)
	object := stdjson.RawMessage(`{"type":"object"}`)
	cancelled := make(chan struct{}, 1)

	echo := func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{StructuredContent: r.Params.Arguments}, nil
	}
	for name, handle := range map[string]mcp.ToolHandler{
		"echo": echo,
		"pid": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return text(strconv.Itoa(os.Getpid()))
		},
		"env": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return text(strings.Join(os.Environ(), "\n"))
		},
		"exit": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { os.Exit(3); return text("") },
		"huge": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return text(strings.Repeat("x", mcpwire.MaxMessage+1))
		},
		"grow": func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			_ = server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: "test://note"})
			server.AddTool(&mcp.Tool{Name: "grown", InputSchema: object}, echo)
			return text("grown")
		},
		"hang": func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1})
			<-ctx.Done()
			cancelled <- struct{}{}
			return nil, ctx.Err()
		},
		"await_cancel": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			<-cancelled
			return text("cancelled")
		},
		"report": func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1})
			_ = r.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "info", Data: "working"}) //nolint:staticcheck // Servers still log.
			return text("done")
		},
		"ask": func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if answer, ok := r.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
				return text(fmt.Sprint(answer.Action, " ", answer.Content["name"], " ", r.Params.RequestState))
			}
			return &mcp.CallToolResult{RequestState: "kept", InputRequests: mcp.InputRequestMap{"who": &mcp.ElicitParams{
				Message: "Who?", RequestedSchema: stdjson.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`),
			}}}, nil
		},
		"sample": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"s": &mcp.CreateMessageParams{MaxTokens: 1}}}, nil //nolint:staticcheck // Servers still ask.
		},
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: object}, handle)
	}
	server.AddTool(&mcp.Tool{Name: "regional", InputSchema: stdjson.RawMessage(
		`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)}, echo)
	server.AddResource(&mcp.Resource{Name: "note", URI: "test://note"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "test://note", Text: "hello"}}}, nil
	})
	return server
}

func serve(t *testing.T, handler http.Handler) mcpsource.Spec {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return mcpsource.Spec{URL: server.URL}
}

// everyWay runs a test over both transports, in both generations of the protocol.
func everyWay(t *testing.T, test func(t *testing.T, spec mcpsource.Spec)) {
	t.Parallel()
	for _, generation := range []string{"sessions", "sessionless"} {
		t.Run("stdio/"+generation, func(t *testing.T) {
			t.Parallel()
			test(t, command(generation))
		})
		t.Run("http/"+generation, func(t *testing.T) {
			t.Parallel()
			server := officialServer(generation == "sessions")
			test(t, serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
				&mcp.StreamableHTTPOptions{Stateless: generation == "sessionless", PropagateRequestCancellation: true})))
		})
	}
}

func open(tb testing.TB, spec mcpsource.Spec) source.Source {
	src, _ := watch(tb, spec)
	return src
}

func watch(tb testing.TB, spec mcpsource.Spec) (source.Source, <-chan struct{}) {
	changed := make(chan struct{}, 100)
	src, err := mcpsource.Open(spec, source.Options{AllowPrivate: true, Changed: func() { changed <- struct{}{} }})
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, src.Close()) })
	return src, changed
}

func request(tool, arguments string) *source.Request {
	return &source.Request{Tool: &source.Tool{Name: tool}, Arguments: jsontext.Value(arguments), Caller: source.Caller{UserID: "first"}}
}

func textOf(t *testing.T, raw []byte) string {
	t.Helper()
	var result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	require.NoError(t, json.Unmarshal(raw, &result))
	require.NotEmpty(t, result.Content)
	return result.Content[0].Text
}

func run(t *testing.T, src source.Source, req *source.Request) string {
	t.Helper()
	result, err := src.Call(t.Context(), req)
	require.NoError(t, err)
	return textOf(t, result.JSON)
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

func requireMayHaveRun(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	require.NotErrorIs(t, err, source.ErrNotSent)
	require.NotErrorIs(t, err, source.ErrCredentialRefused)
}
