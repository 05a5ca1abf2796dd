package admin_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestFirstRunEndsInAnApprovedCall(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, people)
	b := portaltest.Open(t, h, admin)
	b.Go("/sources")
	b.Check("sources-empty")
	b.Click("Try a first approval")
	b.Click("Set it up")
	b.Click("Make the call")
	b.See("The call is held")
	b.Check("start-held")
	b.Click("Approve")
	b.See("Your call was approved, and ran once.")
	b.Check("start-done")

	recalled := h.Key(admin, "starter").Call("starter", "starter__recall", `{"key":"greeting"}`)
	require.Contains(t, string(recalled.Result), "Hello from my first approved call")
}

func TestAPresetHoldsACallThatIsThenApproved(t *testing.T) {
	w := start(t, "")
	key := w.Key(member, "helpdesk")
	require.Equal(t, store.CallSucceeded, key.Call("main", "billing__close_account", `{"id":1}`).Status)

	b := w.open(admin, "/servers/main/rules")
	b.Click("Hold deletes for approval")
	b.Fill("Message to the approver", "Closing cannot be undone.")
	b.Check("rule-form")
	b.Click("Put it in the draft")
	b.See("Unsaved draft. 1 rule added.", "any delete tool")
	b.Click("Replay recent calls")
	b.See("1 of the last 1 call would go differently.")
	b.Fill("Tool to try", "billing__close_account")
	b.Click("Try it")
	b.See("Closing cannot be undone.", "Could approve")
	b.Check("rules-draft")
	require.Empty(t, w.Policy.Workspace("default").Servers["main"].Doc.Rules, "a draft is not in force")
	b.Click("Save rules")
	b.See("The rules are saved", "Nowhere to send")

	call := key.Call("main", "billing__close_account", `{"id":2}`)
	require.Equal(t, store.CallPending, call.Status)
	b.Go(call.ApprovalURL)
	b.Click("Approve")
	require.Equal(t, store.CallSucceeded, key.Await(call.ID).Status)
	require.Len(t, w.upstream.Calls(), 2)
}

func TestTwoAdminsEditRulesAtOnce(t *testing.T) {
	w := start(t, `{name: need a reason, match: {tool: create_refund}, actions: [{require: [reason]}]}`)
	first, other := w.open(admin, "/sources/billing/rules"), w.open(second, "/sources/billing/rules")
	other.Click("Block a tool with a message")
	other.Fill("Message to the agent", "Ask a person.")
	other.Fill("Tool", "close_account")
	other.Click("Put it in the draft")
	other.See("Unsaved draft")

	first.Click("Redact a field from responses")
	first.Fill("Fields", "card.number")
	first.Click("Put it in the draft")
	first.Click("Save rules")
	first.See("The rules are saved")

	other.Click("Save rules")
	other.See(admin+" changed these rules while you were editing", "What they changed", "redact card.number", "Ask a person.")
	other.Check("rules-conflict")
	require.Equal(t, []string{"need a reason", "redact a field"}, w.ruleNames())
	other.Click("Save rules")
	other.See("The rules are saved")
	require.ElementsMatch(t, []string{"need a reason", "redact a field", "block a tool"}, w.ruleNames())

	other.Click("History")
	other.See("In force")
	other.Check("rules-history")
	other.Click("Restore")
	other.See("Removed")
	other.Click("Restore")
	other.See("The earlier rules are restored")
	require.Equal(t, []string{"need a reason", "redact a field"}, w.ruleNames())
	other.Click("Edit as JSON")
	other.See("Rules as JSON")
	other.Check("rules-json")
}

func TestAMemberIsRefusedAnAdminPageAndActivitySaysSo(t *testing.T) {
	w := start(t, "")
	b := w.open(member, "/settings/autonomy")
	b.See("You don’t have access to this")
	b.Go("/sources")
	b.See("billing", "Its owner and admins manage it.")
	b.Check("sources-member")
	w.open(admin, "/activity").See(member, "/settings/autonomy")
}

func TestAnUploadedDocumentBecomesAServer(t *testing.T) {
	w := start(t, "")
	document := filepath.Join(t.TempDir(), "shop.json")
	require.NoError(t, os.WriteFile(document, []byte(shopDocument), 0o600))

	b := w.open(admin, "/sources")
	b.Click("Add a source")
	b.See("Where do its tools come from?")
	b.Check("source-kinds")
	b.Click("OpenAPI")
	b.Fill("Name", "shop")
	b.Do(chromedp.SetUploadFiles(`input[type=file]`, []string{document}))
	b.Miss("Token")
	b.Fill("Credential", "Bearer token")
	b.Fill("Token", "shop-token")
	b.Click("Add source")
	b.See("the document names no absolute server address")
	require.JSONEq(t, shopDocument, b.Value("Document"), "the upload outlives the refusal")
	b.Check("source-add")
	b.Fill("Address", w.upstream.URL)
	b.Click("Add source")
	b.See("The source shop is added.", "listOrders")
	require.Equal(t, "shop-token", w.source("shop").OpenAPI.Credential.Bearer)
	b.Click("Put it on a new server")
	b.See("Who connects")
	b.Fill("Name", "store")
	b.Check("server-add")
	b.Click("Add server")
	b.See("shop__listOrders", w.URL+"/mcp/store")
	b.Check("server")
}

func TestAChangedToolIsReviewedAndAccepted(t *testing.T) {
	w := start(t, `{name: hold deletes, match: {behaviour: delete}, actions: [{hold: {}}]}`)
	changed := slices.Clone(billingTools)
	changed[2].Annotations, changed[2].Description = mcptest.Read, "Only looks at an account."
	w.upstream.SetTools(changed...)
	b := w.open(admin, "/sources/billing")
	b.Click("Test the connection")
	b.See("The connection works", "1 tool changed at the source")
	b.Check("source")
	b.Go("/sources")
	b.See("Nowhere to send", "1 changed tool")
	b.Check("sources")
	b.Click("1 changed tool")
	b.See("Closes an account for good.", "Only looks at an account.")
	b.Check("source-changes")
	b.Click("Accept")
	b.See("No changes are waiting")
	b.Click("See the tools")
	b.Fill("Behaviour of close_account", "Delete")
	b.Click("Save overrides")
	b.See("Saved.")
	require.Equal(t, store.CallPending, w.Key(member, "helpdesk").Call("main", "billing__close_account", `{}`).Status)
}

func TestHostileTextStaysTextOnAccessiblePages(t *testing.T) {
	const hostile = `<img src=x onerror=document.title=1></textarea></form>`
	w := start(t, `{name: "`+hostile+`", match: {tool: "<*"}, actions: [{deny: "`+hostile+`"}]}`,
		mcptest.Tool{Name: hostile, Description: hostile}, mcptest.Tool{Name: "pay", Handle: mcptest.Drop}, mcptest.Tool{Name: "note"})
	w.Apply(`
agents: [{name: careful, instructions: "` + hostile + `", callback: {url: "` + w.upstream.URL + `"}}]
sources: [{name: ops, tools: [{name: "` + hostile + `", script: "return '` + hostile + `'"}]}]`)
	key := w.Key(member, "helpdesk")
	lost := key.Call("main", "billing__pay", `{"to":"`+hostile+`"}`)
	require.Equal(t, store.CallUnknown, lost.Status)
	held := w.Key(admin, "careful").CallIn(hostile, "main", "billing__note", `{}`)
	w.Session(admin).Post("/v1/gates/"+held.ApprovalID+"/decision", `{"decision":"approve","scope":"thread"}`).Want(http.StatusOK)

	pages := []struct{ name, path, text string }{
		{"servers", "/servers", "main"}, {"", "/servers/main", hostile}, {"", "/sources/billing", hostile},
		{"rules", "/sources/billing/rules", hostile}, {"", "/sources/billing/rules/history", hostile},
		{"source-settings", "/sources/billing/settings", "Leave <stored>"}, {"server-settings", "/servers/main/settings", "Over MCP"},
		{"tool", "/sources/ops/tool", "What it does"}, {"target", "/servers/main/target", "Slack channel"},
		{"agents", "/agents", "Supervised"}, {"agent-add", "/agents?add=agent", "Level"}, {"agent", "/agents/careful", hostile},
		{"agent-audit", "/agents/careful/audit", "note"}, {"autonomy", "/settings/autonomy", "Disabled tools"}, {"unknown", "/unknown-calls", hostile},
	}
	// A browser has a time limit, which all of the pages together could pass on a busy machine.
	for some := range slices.Chunk(pages, 5) {
		t.Run(some[0].name, func(t *testing.T) {
			b := portaltest.Open(t, w.For(t), admin)
			for _, page := range some {
				b.Go(page.path)
				b.See(page.text)
				require.Zero(t, portaltest.Eval[int](b, `document.querySelectorAll("main img").length`), page.path)
				if page.name != "" {
					b.Check(page.name)
				}
			}
		})
	}

	b := w.open(admin, "/unknown-calls")
	b.Fill("What happened", "It did not run")
	b.Click("Record it")
	b.See("Every outcome is known")
	require.Equal(t, store.CallNotRun, key.Await(lost.ID).Status)

	b.Go("/agents/careful")
	b.Click("Revoke")
	b.See("Revoked.", "There are none.")
}
