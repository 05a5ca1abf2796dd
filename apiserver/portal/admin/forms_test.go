package admin_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const shopDocument = `{"openapi":"3.0.3","info":{"title":"Shop","version":"1"},"paths":{"/orders":{"get":{"operationId":"listOrders","responses":{"200":{"description":"ok"}}}}}}`

func TestEveryKindOfSourceCanBeAddedAndDeleted(t *testing.T) {
	w := start(t, "")
	as, address := w.Session(admin), w.upstream.URL
	for kind, c := range map[string]struct {
		fields []string
		want   string
	}{
		"mcp": {[]string{"mcp.url", address, "mcp.headers", "Authorization: Bearer a:b", "auth.per_user", "secret", "auth.client_id", "unused"},
			`"mcp":{"url":"` + address + `","headers":{"Authorization":"Bearer a:b"}},"auth":{"per_user":"secret"}`},
		"command": {[]string{"mcp.command", "true\r\ntwo words", "mcp.env", "A=b=c"}, `"mcp":{"command":["true","two words"],"env":{"A":"b=c"}}`},
		"openapi": {[]string{"openapi.document", shopDocument, "openapi.url", address, "openapi.credential", "api_key",
			"openapi.credential.api_key.name", "X-Key", "openapi.credential.api_key.value", "k", "openapi.credential.bearer", "unused"},
			`"credential":{"api_key":{"name":"X-Key","value":"k"}}`},
		"tools":       {[]string{"tools[0].name", "ping", "tools[0].http.url", address}, `"tools":[{"name":"ping","http":{"url":"` + address + `"}}]`},
		"local":       {[]string{"local.tools", `[{"name": "Read", "behaviour": "read"}]`}, `"local":{"tools":[{"name":"Read","behaviour":"read"}],"undeclared":true}`},
		"memory":      {[]string{"trust_reads", "on"}, `"builtin":{"kind":"memory"},"trust_reads":true`},
		"files":       {[]string{"builtin.root", t.TempDir()}, `"kind":"files","root":"/`},
		"http_client": {nil, `"kind":"http_client"`},
		"code_runner": {nil, `"kind":"code_runner"`},
	} {
		name := strings.ReplaceAll(kind, "_", "-")
		get(t, as, "/sources?add="+kind).submit(append(c.fields, "name", name)...).saved()
		before := w.Policy.Workspace("default").Sources[name].Item
		require.Contains(t, string(config.JSON(before.Doc)), c.want)

		get(t, as, "/sources/"+name)
		get(t, as, "/sources/"+name+"/settings").submit().saved()
		require.Equal(t, before.Revision, w.Policy.Workspace("default").Sources[name].Revision, "an untouched %s form changes nothing", kind)
		get(t, as, "/sources/"+name+"/settings").submit("do", "delete").saved()
		as.Get("/sources/" + name).Want(http.StatusNotFound)
	}
	get(t, as, "/sources/billing/settings").submit("do", "delete").says("The server main uses the source billing")
}

func TestRegisteredToolsAreEditedOneByOne(t *testing.T) {
	w := start(t, "")
	as := w.Session(admin)
	get(t, as, "/sources?add=tools").submit("name", "ops", "tools[0].name", "one", "tools[0].runs", "script", "tools[0].script", "return 1").saved()
	refused := get(t, as, "/sources/ops/tool").submit("tool.name", "two", "tool.runs", "script", "tool.script", "return 2", "tool.input_schema", "{oops")
	refused.says("Arguments: is not valid JSON", "{oops").submit("tool.input_schema", "").saved()
	get(t, as, "/sources/ops/tool?name=two").submit("tool.script", "return 3").saved()
	get(t, as, "/sources/ops/tool?name=one").submit("do", "remove").saved()
	require.Contains(t, string(config.JSON(w.source("ops"))), `"tools":[{"name":"two","script":"return 3"}]`)
	get(t, as, "/sources/ops/tool?name=two").submit("do", "remove").says("only tool")
}

func TestTwoAdminsKeepEachOthersSettings(t *testing.T) {
	w := start(t, "")
	const path = "/settings/autonomy"
	mine, theirs, late := get(t, w.Session(admin), path), get(t, w.Session(second), path), get(t, w.Session(admin), path)
	theirs.submit("gate_retention", "7d", "someone_else", "on").saved()
	mine.submit("disabled_tools", "billing close_account").saved()
	stored := func() string { return string(config.JSON(w.Policy.Workspace("default").Settings.Doc)) }
	require.JSONEq(t, `{"someone_else":true,"gate_retention":"7d","disabled_tools":[{"source":"billing","tool":"close_account"}]}`, stored())

	refused := late.submit("gate_retention", "90d", "enforcement", "").says(`it is now "7d"`)
	refused.Want(http.StatusConflict)
	require.Contains(t, stored(), `"7d"`)
	refused.submit().saved()
	require.JSONEq(t, `{"enforcement":false,"someone_else":true,"gate_retention":"90d","disabled_tools":[{"source":"billing","tool":"close_account"}]}`, stored())
}

func TestCredentialsAreKeptHiddenAndNotOverwrittenUnseen(t *testing.T) {
	w := start(t, "")
	const path = "/sources/billing/settings"
	mine, theirs := get(t, w.Session(admin), path), get(t, w.Session(second), path)
	require.NotContains(t, mine.Body, "upstream-credential")
	mine.submit("mcp.url", w.upstream.URL+"/elsewhere").says("Headers: must be given again")
	theirs.submit("mcp.headers", "Authorization: Bearer theirs").saved()
	mine.submit("mcp.headers", "Authorization: Bearer mine").Want(http.StatusConflict)
	mine.submit("mcp.timeout", "9s").saved()
	require.Equal(t, map[string]string{"Authorization": "Bearer theirs"}, w.source("billing").MCP.Headers)
}

func TestFreezingStopsCalls(t *testing.T) {
	w := start(t, "")
	key, as := w.Key(member, "helpdesk"), w.Session(admin)
	for _, path := range []string{"/settings/autonomy", "/agents/helpdesk"} {
		opened := get(t, as, path)
		as.Submit(path, "do", "freeze").Want(http.StatusSeeOther)
		opened.submit().saved()
		require.Equal(t, "frozen", key.Call("main", "billing__list_invoices", `{}`).Reason)
		as.Submit(path, "do", "unfreeze").Want(http.StatusSeeOther)
		require.Equal(t, store.CallSucceeded, key.Call("main", "billing__list_invoices", `{}`).Status)
	}
	get(t, as, "/agents/helpdesk").submit("level", "read_only").saved()
	require.Equal(t, "read_only", key.Call("main", "billing__create_refund", `{}`).Reason)
}

func TestATargetShowsWhatReallyHappens(t *testing.T) {
	w := start(t, `{name: hold all, actions: [{hold: {}}]}`)
	var status atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(int(status.Load()))
	}))
	t.Cleanup(hook.Close)
	as := w.Session(admin)
	const path = "/sources/billing/target"
	get(t, as, path).says("nowhere to send").submit("target.email", "finance@example.com").saved()
	get(t, as, path).says("saved and nothing is being sent").submit("target.email", "", "target.webhook", hook.URL+"/secret-path").saved()
	require.NotContains(t, get(t, as, "/sources").Body, "Nowhere to send")

	status.Store(http.StatusInternalServerError)
	require.NotContains(t, get(t, as, path).submit("do", "test").says("Webhook: failed", "500").Body, "secret-path")
	require.Equal(t, 1, strings.Count(get(t, as, path).Body, "keeps failing"))
	get(t, as, "/sources").says("Target failing")
	get(t, as, "/sources/billing/rules").says("The target keeps failing")
	status.Store(http.StatusOK)
	get(t, as, path).submit("do", "test").says("Webhook: delivered")
	require.NotContains(t, get(t, as, "/sources").Body, "Target failing")
}

func TestAMemberManagesOnlyWhatIsTheirs(t *testing.T) {
	w := start(t, `{name: confidential, actions: [{deny: "no"}]}`)
	as := w.Session(member)
	for _, path := range []string{"/sources/billing", "/servers/main"} {
		for _, below := range []string{"", "/rules", "/rules/history", "/target", "/settings"} {
			require.NotContains(t, as.Get(path+below).Want(http.StatusForbidden).Body, "confidential")
			as.Submit(path+below, "do", "delete").Want(http.StatusForbidden)
		}
	}
	as.Get("/sources/billing/changes").Want(http.StatusForbidden)
	as.Submit("/agents/helpdesk", "do", "freeze").Want(http.StatusForbidden)
	as.Submit("/agents/helpdesk", "level", "read_only").Want(http.StatusForbidden)
	get(t, as, "/sources?add=command").submit("name", "mine", "mcp.command", "true").Want(http.StatusForbidden)
	get(t, as, "/sources?add=mcp").submit("name", "mine", "mcp.url", w.upstream.URL).says("Only an admin may point anything at a private address")

	get(t, as, "/sources?add=memory").submit("name", "mine", "trust_reads", "on").saved()
	require.JSONEq(t, `{"name":"mine","owner":"`+member+`","builtin":{"kind":"memory"}}`, string(config.JSON(w.source("mine"))))
	get(t, as, "/servers?add=server&source=mine").submit("name", "mine").saved()
	get(t, as, "/servers/mine/rules").submit("do", "try", "try-tool", "mine__store", "try-arguments", `{"key":"a","value":1}`).says("Allowed")
	for _, path := range []string{"/sources/mine", "/servers", "/servers/mine", "/agents", "/agents/helpdesk", "/agents/helpdesk/audit"} {
		get(t, as, path)
	}
}

func TestFirstRunLeavesSomebodysOwnStarterAlone(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, people+`sources: [{name: starter, tools: [{name: store, script: "return 1"}]}]`)
	for _, do := range []string{"set-up", "call"} {
		require.Contains(t, h.Session(admin).Submit("/start", "do", do).Want(http.StatusConflict).Body, "the name is taken")
	}
}
