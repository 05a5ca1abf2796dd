package whatif_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/whatif"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin  = "admin@example.com"
	owner  = "billing@example.com"
	member = "member@example.com"
)

func start(t *testing.T, rules string) (*servicetest.Holdpoint, *mcptest.Server) {
	t.Helper()
	upstream := mcptest.New(t,
		mcptest.Tool{Name: "refund", Annotations: mcptest.Write, InputSchema: `{"properties":{"amount":{"type":"number"}},"required":["amount"]}`},
		mcptest.Tool{Name: "list/all", Annotations: mcptest.Read}, mcptest.Tool{Name: "close"})
	return servicetest.Start(t, fmt.Sprintf(`
users: [{email: %s, role: owner}, {email: %s}, {email: %s}]
agents: [{name: free, level: full}, {name: watched}]
sources: [{name: billing, owner: %[2]s, trust_reads: true, mcp: {url: %[4]q}, rules: %s}]
servers: [{name: main, sources: [billing]}, {name: inner, sources: [billing], groups: [staff]}]`,
		admin, owner, member, upstream.URL, rules)), upstream
}

func explain(c *servicetest.Client, body string) whatif.Explanation {
	return servicetest.Decode[whatif.Explanation](c.Post("/v1/policy/explain", body).Want(http.StatusOK))
}

func replay(c *servicetest.Client, body string) whatif.Report {
	return servicetest.Decode[whatif.Report](c.Post("/v1/policy/replay", body).Want(http.StatusOK))
}

func file(text string) string { return `"file":{"text":` + strconv.Quote(text) + `}` }
func draft(rules string) string {
	return `"draft":{"kind":"source","name":"billing","rules":` + rules + `}`
}

func TestExplainHasNoSideEffect(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		fmt.Fprint(w, `{"decision":"allow"}`)
	}))
	t.Cleanup(webhook.Close)
	h, upstream := start(t, `[{name: slow, actions: [{limit: {calls: 1, per: 1h}}, {webhook: {url: "`+webhook.URL+`"}}]},
  {name: big, match: {when: "args.amount > 100"}, actions: [{hold: {someone_else: true}}, {set: {api_key: s3cret}}]}]`)
	key, boss := h.Key(member, "free"), h.DataDir()
	events := len(boss.Journal(""))

	for range 2 {
		e := explain(boss, `{"key":{"id":"`+key.ID+`"},"server":"main","tool":"billing__refund","arguments":{"amount":100.10}}`)
		require.Equal(t, `hold (rule_hold) by rule "big" on source billing`, e.String())
		require.Equal(t, []string{admin, owner}, e.Deciders)
		require.Equal(t, []string{`rule "slow" on source billing`}, e.Assumed)
		require.Equal(t, `{"amount":100.10,"api_key":"[hidden]"}`, string(e.Arguments.JSON)) //nolint:testifylint // The digits matter.
		require.Contains(t, fmt.Sprint(e.Trace), "args.amount > 100")
		require.NotContains(t, fmt.Sprint(e.Trace), "s3cret")
	}
	require.Len(t, boss.Journal(""), events)
	require.Empty(t, boss.Pending())
	require.Empty(t, upstream.Calls())
	require.Zero(t, asked.Load())
	require.EqualValues(t, "succeeded", key.Call("main", "billing__refund", `{"amount":1}`).Status, "the rate was not used up")
}

func TestExplainReadsKeysStandingAnswersAndCandidates(t *testing.T) {
	t.Parallel()
	h, _ := start(t, `[]`)
	boss, key := h.DataDir(), h.Key(member, "watched")
	const refund = `"user":"MEMBER@example.com","agent":"watched","server":"main","tool":"billing__refund","arguments":{"amount":5}`
	reason := func(more string) policy.Reason { return explain(boss, `{`+refund+more+`}`).Reason }

	require.Equal(t, policy.ReasonSupervised, reason(``))
	require.Equal(t, policy.ReasonNonInteractive, reason(`,"door":"mcp"`))
	require.Equal(t, policy.ReasonOverCeiling, reason(`,"key":{"id":"`+h.Key(member, "free", account.Reach{Ceiling: "read"}).ID+`"}`))
	require.Equal(t, policy.ReasonFullAutonomy, reason(`,`+file(`agents: [{name: watched, level: full}]`)))
	require.Equal(t, policy.ReasonRuleDenied, reason(`,`+draft(`[{"actions":[{"deny":"x"}]}]`)))
	require.Equal(t, policy.ReasonSupervised, reason(``), "a candidate changes nothing")

	held := key.Call("main", "billing__refund", `{"amount":5}`)
	h.Session(member).Decide(held.ApprovalID, `{"decision":"approve","scope":"always"}`).Want(http.StatusOK)
	require.Equal(t, policy.ReasonAutoApprove, reason(``))

	for body, message := range map[string]string{
		`{"server":"main","tool":"billing__refund"}`:           "Name the agent",
		`{"agent":"free","tool":"billing__refund"}`:            "Name the server",
		`{"agent":"free","server":"main","tool":"refund"}`:     "has no tool",
		`{` + refund + `,` + draft(`[{"actions":[{}]}]`) + `}`: "rules[0].actions[0]",
		`{` + refund + `,` + file("agents: [{nmae: a}]") + `}`: "nmae",
	} {
		response := boss.Post("/v1/policy/explain", body)
		require.Contains(t, []int{404, 422}, response.Status)
		require.Contains(t, response.Body, message)
	}
}

func TestAMemberLearnsOnlyTheAnswerToTheirOwnCall(t *testing.T) {
	t.Parallel()
	h, _ := start(t, `[{name: tag, actions: [{set: {account: CANARY}}]}]`)
	const refund = `"agent":"free","tool":"billing__refund","arguments":{"amount":5}`
	person := h.Token(member, identity.Read)

	response := person.Post("/v1/policy/explain", `{`+refund+`}`).Want(http.StatusOK)
	require.Contains(t, response.Body, "full_autonomy")
	require.NotContains(t, response.Body, "CANARY")
	for more, status := range map[string]int{
		`"user":"` + admin + `"`: 403, `"user":"nobody@example.com"`: 403, draft(`[]`): 403, file(`agents: []`): 403,
		`"server":"inner"`: 404, `"key":{"id":"` + h.Key(admin, "free").ID + `"}`: 404,
	} {
		person.Post("/v1/policy/explain", `{`+refund+`,`+more+`}`).Want(status)
	}
	h.Key(member, "free").Post("/v1/policy/explain", `{`+refund+`}`).Want(http.StatusForbidden)

	tried := explain(h.Session(owner), `{`+refund+`,`+draft(`[{"actions":[{"set":{"a":1}}]}]`)+`}`)
	require.Equal(t, []string{"a"}, tried.Changed, "a source's owner tries a draft on the source alone")
}

func TestReplay(t *testing.T) {
	t.Parallel()
	h, upstream := start(t, `[]`)
	boss, free, watched := h.DataDir(), h.Key(member, "free"), h.Key(owner, "watched")
	free.Call("main", "billing__refund", `{"amount":900,"note":"CANARY"}`)
	free.Call("main", "billing__list/all", `{}`)
	free.Post("/v1/calls", `{"server":"main","tool":"billing__absent"}`).Want(http.StatusNotFound)
	held := watched.Call("main", "billing__refund", `{"amount":800,"note":"CANARY"}`)
	h.Session(owner).Approve(held.ApprovalID)
	watched.Await(held.ID)
	h.Apply(`workspace: {keep_arguments: true}`)
	free.Call("main", "billing__refund", `{"amount":5}`)
	big := free.Call("main", "billing__refund", `{"amount":700,"note":"CANARY"}`)
	sent, events := len(upstream.Calls()), len(boss.Journal(""))

	const rule = `[{"name":"big","match":{"tool":"refund","when":"args.amount > 100"},"actions":[{"deny":"x"}]}]`
	for _, candidate := range []string{draft(rule), file(`sources: [{name: billing, trust_reads: true, mcp: {url: "` + upstream.URL + `"}, rules: ` + rule + `}]`)} {
		report := replay(boss, `{`+candidate+`}`)
		changes := report.Changes
		report.Changes = nil
		require.Equal(t, whatif.Report{Calls: 6, Changed: 2, Unchanged: 2, Unjudged: 1, Gone: 1}, report)
		require.Equal(t, []string{big.ID, held.ID}, []string{changes[0].CallID, changes[1].CallID})
		require.Equal(t, `deny (rule_denied) by rule "big" on source billing`, changes[1].After.String())
		require.Equal(t, policy.Held, changes[1].Recorded.Verdict)
		require.NotContains(t, boss.Post("/v1/policy/replay", `{`+candidate+`}`).Body, "CANARY")
	}

	for action, want := range map[string]struct {
		what              string
		changed, unjudged int
	}{
		`{"deny":"x"}`: {"verdict", 5, 0}, `{"redact":["a"]}`: {"result", 4, 0}, `{"set":{"a":1}}`: {"arguments", 3, 2},
	} {
		report := replay(boss, `{`+draft(`[{"actions":[`+action+`]}]`)+`}`)
		require.Equal(t, []any{want.what, want.changed, want.unjudged}, []any{report.Changes[0].What, report.Changed, report.Unjudged}, action)
	}
	require.Equal(t, "hold", replay(boss, `{"agent":"watched",`+draft(`[{"actions":[{"hold":{}}]}]`)+`}`).Changes[0].What)
	latest := replay(boss, `{"limit":2,`+draft(rule)+`}`)
	require.True(t, latest.More)
	require.Equal(t, 2, latest.Calls)
	require.Zero(t, replay(boss, `{"since":"2999-01-01T00:00:00Z",`+draft(rule)+`}`).Calls)
	require.Len(t, upstream.Calls(), sent)
	require.Len(t, boss.Journal(""), events)

	own := replay(h.Session(owner), `{`+draft(rule)+`}`)
	require.Equal(t, 1, own.Calls, "a member cannot probe other people's arguments, even on their own source")
	boss.Post("/v1/policy/replay", `{}`).Want(http.StatusUnprocessableEntity)
}
