package mcp_test

import (
	"context"
	stdjson "encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/clients"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/npmtest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestTheTypeScriptClientAcceptsEveryReplyOfAToolWithAnOutputSchema(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	client := typescript(t, f.key)
	call := func(tool, arguments string) result {
		return decode[result](t, client("callTool", calling(tool, arguments)))
	}
	require.Contains(t, string(client("listTools", "{}")), "outputSchema")

	pending := call("up__pay", `{"amount":1}`)
	require.False(t, pending.IsError)
	require.True(t, call("up__wipe", `{"amount":1}`).IsError)
	require.NotContains(t, string(call("up__salary", `{"amount":90210}`).Structured), "90210")

	f.Session(admin).Approve(pending.Meta.Call.ApprovalID)
	require.JSONEq(t, `{"amount":1}`, string(call("approval_status", statusOf(pending.Meta.Call.ApprovalID)).Structured))
}

func TestTheTypeScriptClientRunsCallsAsTasks(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	client, approver := typescript(t, f.key), f.Session(admin)
	create := func(tool, arguments string) (id string) {
		return string(decode[mcpwire.Object](t, decode[mcpwire.Object](t, client("createTask", calling(tool, arguments)))["task"])["taskId"])
	}

	held := create("up__pay", `{"amount":1}`)
	require.Contains(t, string(client("getTask", held)), `"working"`)
	approver.Approve(approver.Pending()[0].ID)
	require.JSONEq(t, `{"amount":1}`, string(decode[result](t, client("getTaskResult", held)).Structured))

	require.JSONEq(t, `{"n":2}`, string(decode[result](t, client("getTaskResult", create("up__echo", `{"n":2}`))).Structured))
	require.Contains(t, string(client("getTaskResult", create("up__wipe", "{}"))), "Never wipe.")
	require.Contains(t, string(client("cancelTask", create("up__pay", "{}"))), `"cancelled"`)
	require.Empty(t, approver.Pending())
}

// asTypeScript gives the Go client the TypeScript client's method names, so that one story runs on both.
func asTypeScript(t *testing.T, session *sdk.ClientSession, progress <-chan struct{}) func(method, params string) jsontext.Value {
	return func(method, params string) jsontext.Value {
		switch method {
		case "listTools":
			return through(t, session.ListTools, params)
		case "callTool":
			return through(t, session.CallTool, params)
		case "callWithProgress":
			through(t, session.CallTool, string(mcpwire.With([]byte(params), `"_meta":{"progressToken":"p"}`)))
			receive(t, progress)
			receive(t, progress)
			return []byte(`{"progress":2}`)
		case "listResources":
			return through(t, session.ListResources, params)
		case "listResourceTemplates":
			return through(t, session.ListResourceTemplates, params)
		case "readResource":
			return through(t, session.ReadResource, params)
		case "listPrompts":
			return through(t, session.ListPrompts, params)
		case "getPrompt":
			return through(t, session.GetPrompt, params)
		}
		return through(t, session.Complete, params)
	}
}

func through[P, R any](t *testing.T, method func(context.Context, *P) (R, error), params string) []byte {
	t.Helper()
	in := new(P)
	require.NoError(t, stdjson.Unmarshal([]byte(params), in))
	out, err := method(t.Context(), in)
	require.NoError(t, err, params)
	raw, err := stdjson.Marshal(out)
	require.NoError(t, err)
	return raw
}

// overStdio reaches the door through the connect command.
func overStdio(t *testing.T, key *servicetest.Client) sdk.Transport {
	stdin, toBridge := io.Pipe()
	fromBridge, stdout := io.Pipe()
	ended := make(chan error)
	go func() {
		defer stdout.Close()
		ended <- (&clients.Connect{URL: key.URL, Server: "main", Key: key.Secret}).Run(context.WithoutCancel(t.Context()), &cli.Terminal{In: stdin, Out: stdout})
	}()
	t.Cleanup(func() {
		_ = toBridge.Close()
		assert.NoError(t, receive(t, ended))
	})
	return &sdk.IOTransport{Reader: fromBridge, Writer: toBridge}
}

func TestOfficialClientsUseTheReferenceServers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	h := servicetest.Start(t, people+fmt.Sprintf(`
sources:
  - {name: everything, mcp: {command: [%q, stdio]}}
  - {name: files, mcp: {command: [%q, %q]}, rules: [{name: writes, match: {tool: write_file}, actions: [{hold: {}}]}]}
  - {name: memory, mcp: {command: [%q], env: {MEMORY_FILE_PATH: %q}}}
servers: [{name: main, sources: [everything, files, memory]}]
`, npmtest.Bin(t, "mcp-server-everything"), npmtest.Bin(t, "mcp-server-filesystem"), dir, npmtest.Bin(t, "mcp-server-memory"), filepath.Join(t.TempDir(), "memory.jsonl")))
	key := h.Key(admin, "helper")

	t.Run("typescript", func(t *testing.T) { referenceStory(t, h.For(t), dir, typescript(t, key)) })
	for _, revision := range mcpwire.Revisions {
		for name, over := range map[string]func(*testing.T) sdk.Transport{
			"go":      func(*testing.T) sdk.Transport { return overHTTP(key) },
			"connect": func(t *testing.T) sdk.Transport { return overStdio(t, key) },
		} {
			t.Run(name+"-"+revision, func(t *testing.T) {
				progress := make(chan struct{}, 10)
				session := connect(t, over(t), revision, &sdk.ClientOptions{
					ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { progress <- struct{}{} },
				})
				referenceStory(t, h.For(t), dir, asTypeScript(t, session, progress))
			})
		}
	}

	t.Run("a form", func(t *testing.T) {
		id := call(t, key, "everything__trigger-elicitation-request", "{}").Meta.Call.ApprovalID
		h.Session(admin).Decide(id, `{"decision":"approve","values":{"name":"Finance desk"}}`).Want(http.StatusOK)
		require.Contains(t, call(t, key, "approval_status", statusOf(id)).text(), "Finance desk")
	})
	t.Run("resources follow the key and are journalled", func(t *testing.T) {
		const read = `{"uri":"demo://resource/dynamic/text/1"}`
		narrow := h.Key(admin, "helper", account.Reach{Tools: []string{"files__*"}})
		require.JSONEq(t, `{"prompts":[]}`, string(ask(t, narrow, "prompts/list", "{}").Result))
		require.NotNil(t, ask(t, narrow, "resources/read", read).Error)
		require.Contains(t, string(ask(t, narrow, "prompts/get", `{"name":"everything__simple-prompt"}`).Error.Data), "outside_key")

		require.Nil(t, ask(t, key, "resources/read", read).Error)
		h.Apply(`workspace: {disabled_tools: [{source: everything, tool: "resources/*"}]}`)
		require.NotNil(t, ask(t, key, "resources/read", read).Error)

		journal := h.Session(admin).Get("/v1/journal?kind=access&limit=500").Want(http.StatusOK).Body
		require.Contains(t, journal, "resources/read")
		require.NotContains(t, journal, "demo://")
	})
}

func referenceStory(t *testing.T, h *servicetest.Holdpoint, dir string, client func(method, params string) jsontext.Value) {
	expect := func(method, params, want string) {
		t.Helper()
		require.Contains(t, string(client(method, params)), want, params)
	}
	for _, name := range []string{"everything__echo", "files__write_file", "memory__read_graph"} {
		expect("listTools", "{}", name)
	}
	expect("callTool", calling("everything__echo", `{"message":"héllo ✓"}`), "héllo ✓")
	expect("callTool", calling("everything__get-tiny-image", "{}"), "image/png")
	expect("callTool", calling("everything__get-structured-content", `{"location":"Chicago"}`), `"humidity":`)
	expect("callTool", calling("everything__get-resource-links", `{"count":2}`), "resource_link")
	expect("callTool", calling("everything__get-resource-reference", "{}"), `"type":"resource"`)
	expect("callTool", calling("everything__get-sum", `{"a":"one","b":2}`), "invalid_arguments")
	expect("callWithProgress", calling("everything__trigger-long-running-operation", `{"duration":0.1,"steps":2}`), `"progress":2`)

	expect("listResources", "{}", "demo://")
	expect("listResourceTemplates", "{}", "demo://resource/dynamic/text/")
	expect("readResource", `{"uri":"demo://resource/dynamic/text/7"}`, "Resource 7")
	expect("listPrompts", "{}", "everything__args-prompt")
	expect("getPrompt", `{"name":"everything__args-prompt","arguments":{"city":"Lima"}}`, "Lima")
	expect("complete", `{"ref":{"type":"ref/prompt","name":"everything__completable-prompt"},"argument":{"name":"department","value":"Eng"}}`, "Engineering")

	name := filepath.Base(t.Name())
	expect("callTool", calling("memory__create_entities", fmt.Sprintf(`{"entities":[{"name":%q,"entityType":"test","observations":[]}]}`, name)), name)
	expect("callTool", calling("memory__read_graph", "{}"), name)

	path := filepath.Join(dir, name)
	held := decode[result](t, client("callTool", calling("files__write_file", fmt.Sprintf(`{"path":%q,"content":"approved"}`, path)))).Meta.Call
	require.Equal(t, store.CallPending, held.Status)
	require.NoFileExists(t, path)
	h.Session(admin).Approve(held.ApprovalID)
	expect("callTool", calling("approval_status", statusOf(held.ApprovalID)), "Successfully wrote")
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "approved", string(written))
}
