package mcpsource_test

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/mcpsource"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/policy"
)

// intercept lets handle answer a method's requests, and leaves the rest to next.
func intercept(method string, next http.Handler, handle func(http.ResponseWriter, *mcpwire.Message)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if m, _ := mcpwire.Parse(body); m.Method == method {
			handle(w, m)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}

func answering(t *testing.T, method, result string) source.Source {
	return open(t, serve(t, intercept(method, mcptest.New(t), func(w http.ResponseWriter, m *mcpwire.Message) {
		_, _ = w.Write((&mcpwire.Message{ID: m.ID, Result: []byte(result)}).Encode())
	})))
}

func TestADroppedConnectionIsNotACallToRepeat(t *testing.T) {
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "echo"}, mcptest.Tool{Name: "pay", Handle: mcptest.Drop})
	src := open(t, mcpsource.Spec{URL: upstream.URL})
	run(t, src, request("echo", "{}"))

	_, err := src.Call(t.Context(), request("pay", "{}"))
	requireMayHaveRun(t, err)
	require.Len(t, upstream.Calls(), 2)
}

// statusWriter answers 400 for an unknown session, as servers do that follow the TypeScript SDK's examples.
type statusWriter struct{ http.ResponseWriter }

func (w statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w statusWriter) WriteHeader(status int) {
	if status == http.StatusNotFound {
		status = http.StatusBadRequest
	}
	w.ResponseWriter.WriteHeader(status)
}

func TestAForgottenSessionIsOpenedAgainAndTheCallRunsOnce(t *testing.T) {
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "echo"})
	sloppy := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { upstream.ServeHTTP(statusWriter{w}, r) }))
	for i, spec := range []mcpsource.Spec{{URL: upstream.URL}, sloppy} {
		src := open(t, spec)
		run(t, src, request("echo", "{}"))
		upstream.ForgetSessions()
		require.JSONEq(t, `{"n":2}`, run(t, src, request("echo", `{"n":2}`)))
		require.Len(t, upstream.Calls(), 2*(i+1))
	}
}

func TestOnlyACertainRefusalCountsAsNotSent(t *testing.T) {
	t.Parallel()
	for status, unsent := range map[int]bool{202: false, 303: false, 307: true, 400: false, 401: true, 403: true, 429: true, 500: false, 502: false, 504: false} {
		var seen atomic.Int32
		src := open(t, serve(t, intercept("tools/call", mcptest.New(t), func(w http.ResponseWriter, _ *mcpwire.Message) {
			seen.Add(1)
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "hunter2", status)
		})))
		_, err := src.Call(t.Context(), request("pay", "{}"))
		if unsent {
			require.ErrorIs(t, err, source.ErrNotSent, status)
		} else {
			requireMayHaveRun(t, err)
		}
		require.NotContains(t, err.Error(), "hunter2")
		require.EqualValues(t, 1, seen.Load(), status)
	}
}

func TestAServerThatIsDownOrPrivateGetsNothing(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(http.NotFoundHandler())
	down.Close()
	_, err := open(t, mcpsource.Spec{URL: down.URL}).Call(t.Context(), request("echo", "{}"))
	require.ErrorIs(t, err, source.ErrNotSent)

	guarded, err := mcpsource.Open(mcpsource.Spec{URL: mcptest.New(t).URL}, source.Options{})
	require.NoError(t, err)
	_, err = guarded.Tools(t.Context())
	require.ErrorContains(t, err, "private")
	require.NoError(t, guarded.Close())
}

func TestACallThatHangsTimesOut(t *testing.T) {
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "hang", Handle: func(ctx context.Context, _ *mcptest.Call) string {
		<-ctx.Done()
		return mcptest.Text("late")
	}})
	_, err := open(t, mcpsource.Spec{URL: upstream.URL, Timeout: "500ms"}).Call(t.Context(), request("hang", "{}"))
	require.ErrorContains(t, err, "did not answer in time")
}

func TestEachCredentialHasItsOwnSession(t *testing.T) {
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "echo"})
	spec := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer revoked" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		upstream.ServeHTTP(w, r)
	}))
	spec.Headers = map[string]string{"authorization": "Bearer owners"}
	src := open(t, spec)

	req := request("echo", "{}")
	for _, req.Credential = range []string{"", "one", "two", "one", ""} {
		run(t, src, req)
	}
	sessions := map[string]string{}
	for _, call := range upstream.Calls() {
		sessions[call.Header.Get(mcpwire.HeaderSession)] += call.Header.Get("Authorization") + ";"
	}
	var uses []string
	for _, use := range sessions {
		uses = append(uses, use)
	}
	require.ElementsMatch(t, []string{"Bearer owners;Bearer owners;", "Bearer one;Bearer one;", "Bearer two;"}, uses)

	req.Credential = "revoked"
	_, err := src.Call(t.Context(), req)
	require.ErrorIs(t, err, source.ErrCredentialRefused)
}

func TestAUsersCredentialNeverGoesOutBesideTheOwners(t *testing.T) {
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "echo"})
	spec, req := mcpsource.Spec{URL: upstream.URL, Headers: map[string]string{"X-Api-Key": "owners"}}, request("echo", "{}")
	req.Credential = "users"
	_, err := open(t, spec).Call(t.Context(), req)
	require.ErrorContains(t, err, "credential_in")

	spec.CredentialIn = "x-api-key"
	run(t, open(t, spec), req)
	require.Equal(t, []string{"users"}, upstream.Calls()[0].Header.Values("X-Api-Key"))
}

func TestSecretsFillTheAddressAndTheCommand(t *testing.T) {
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "echo"})
	spec := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == "/s/a%2Fb&c/mcp?key=a%2Fb%26c" {
			upstream.ServeHTTP(w, r)
		}
	}))
	spec.URL, spec.Secrets = spec.URL+"/s/{{KEY}}/mcp?key={{KEY}}", map[string]string{"KEY": "a/b&c"}
	require.Equal(t, "{}", run(t, open(t, spec), request("echo", "{}")))

	child := command("sessions")
	child.Command, child.Secrets = []string{"env", "GIVEN={{KEY}}", child.Command[0]}, spec.Secrets
	require.Contains(t, run(t, open(t, child), request("env", "{}")), "GIVEN=a/b&c")
}

func TestAStreamThatTheServerClosesIsResumed(t *testing.T) {
	t.Parallel()
	var runs atomic.Int32
	server := mcp.NewServer(&mcp.Implementation{Name: "polling", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "slow", InputSchema: stdjson.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			runs.Add(1)
			r.Extra.CloseSSEStream(mcp.CloseSSEStreamArgs{RetryAfter: 10 * time.Millisecond})
			return text("done")
		})
	src := open(t, serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)})))
	require.Equal(t, "done", run(t, src, request("slow", "{}")))
	require.EqualValues(t, 1, runs.Load())
}

func TestBrokenToolsAreFlaggedSingly(t *testing.T) {
	t.Parallel()
	tools, err := answering(t, "tools/list", `{"tools":[
		{"name":"look","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},
		{"name":"add","annotations":{"destructiveHint":false},"outputSchema":null},
		{"name":"plain","inputSchema":{}},
		{"name":"array","inputSchema":{"type":"array"}},
		{"name":"hinted","annotations":{"readOnlyHint":"true"}},
		{"name":"worded","description":7},
		{"name":"twin"},{"name":"twin"},null]}`).Tools(t.Context())
	require.NoError(t, err)

	served, flagged := map[string]policy.Behaviour{}, []string{}
	for _, tool := range tools {
		if tool.Problem == "" {
			served[tool.Name] = tool.Behaviour
		} else {
			flagged = append(flagged, tool.Name)
		}
	}
	require.Equal(t, map[string]policy.Behaviour{"look": "read", "add": "write", "plain": "delete"}, served)
	require.Equal(t, []string{"array", "hinted", "worded", "twin", "unnamed_8"}, flagged)

	_, err = answering(t, "tools/list", `{"tools":[],"nextCursor":"again"}`).Tools(t.Context())
	require.ErrorContains(t, err, "never ends")
}

func TestAResultIsAlwaysValidJSON(t *testing.T) {
	t.Parallel()
	cut := answering(t, "tools/call", `{"content":[{"type":"text","text":"a\ud83d"}]}`)
	require.Equal(t, "a\ufffd", run(t, cut, request("echo", "{}")))

	for _, result := range []string{`{"content":[],"content":[]}`, `null`, `"text"`} {
		_, err := answering(t, "tools/call", result).Call(t.Context(), request("echo", "{}"))
		requireMayHaveRun(t, err)
	}
}

func TestValidateNamesTheField(t *testing.T) {
	t.Parallel()
	const address = "https://crm.example.com/mcp"
	for want, spec := range map[string]mcpsource.Spec{
		"a command or a url": {},
		"not both":           {Command: []string{"x"}, URL: address},
		"url: must be":       {URL: "ftp://example.com"},
		"url: put":           {URL: "https://user:hunter2@example.com"},
		"secrets:":           {URL: address, Secrets: map[string]string{"KEY": "hunter2"}},
		"url: must":          {URL: "https://{{KEY}}/mcp", Secrets: map[string]string{"KEY": "hunter2"}},
		"timeout":            {URL: address, Timeout: "30"},
		"line break":         {URL: address, Headers: map[string]string{"A": "hunter2\nB: c"}},
		"cannot be set":      {URL: address, Headers: map[string]string{"idempotency-key": "hunter2"}},
		"env:":               {Command: []string{"x"}, Env: map[string]string{"A=B": "hunter2"}},
	} {
		err := spec.Validate()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func BenchmarkCall(b *testing.B) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, _ := mcpwire.Parse(body)
		_, _ = w.Write((&mcpwire.Message{ID: m.ID, Result: []byte(`{"protocolVersion":"2025-06-18","content":[]}`)}).Encode())
	}))
	b.Cleanup(upstream.Close)
	src, req := open(b, mcpsource.Spec{URL: upstream.URL}), request("echo", `{"text":"`+string(bytes.Repeat([]byte("x"), 200))+`"}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := src.Call(b.Context(), req); err != nil {
			b.Fatal(err)
		}
	}
}
