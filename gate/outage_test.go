package gate_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service"
)

// breakTable makes every statement on a table fail, until the returned function is called.
func (w *world) breakTable(table string) (mend func()) {
	w.sql(`ALTER TABLE ` + table + ` RENAME TO broken_` + table)
	return func() { w.sql(`ALTER TABLE broken_` + table + ` RENAME TO ` + table) }
}

func TestLadderWhileTheJournalCannotBeWritten(t *testing.T) {
	w := start(t, mcptest.Tool{}, func(o *service.Options) { o.Timing.ActGrace = time.Hour })
	w.Apply(`servers: [{name: rated, sources: [bank], rules: [{name: rate, actions: [{limit: {calls: 9, per: 1m}}]}]}]`)
	trusted := w.Key(member, "trusted")
	mend := w.breakTable("journal")

	calls := []*gate.Call{trusted.Call("main", "bank__note", `{}`), trusted.Call("main", "bank__look", `{}`)}
	for _, call := range calls {
		require.Equal(t, store.CallSucceeded, call.Status)
	}
	for name, call := range map[string]*gate.Call{
		"privileged": trusted.Call("main", "box__note", `{}`),
		"hold":       trusted.Call("main", "bank__pay", `{}`),
		"claim":      trusted.With("Idempotency-Key", "k").Call("main", "bank__look", `{}`),
		"rate":       trusted.Call("rated", "bank__look", `{}`),
	} {
		require.Equal(t, []string{"denied", gate.ReasonAuditUnavailable, ""}, []string{string(call.Status), call.Reason, call.ApprovalID}, name)
		calls = append(calls, call)
	}
	require.Len(t, w.upstream.Calls(), 2)

	mend()
	w.eventually(func() bool { return len(w.admin.Journal("kind=decision")) == len(calls) && w.Journal.FailingFor() == 0 })
	for _, call := range calls {
		require.Equal(t, call.Reason, w.admin.Journal("call_id=" + call.ID)[0].Reason)
	}
	require.Empty(t, w.admin.Pending())
	require.Equal(t, store.CallSucceeded, trusted.Call("main", "box__note", `{}`).Status)
}

func TestActCallsStopAfterTheirGraceAndTheSpoolOutlivesARestart(t *testing.T) {
	w := start(t, mcptest.Tool{}, func(o *service.Options) { o.Timing.ActGrace = time.Nanosecond })
	trusted := w.Key(member, "trusted")
	mend := w.breakTable("journal")
	require.Equal(t, gate.ReasonAuditUnavailable, trusted.Call("main", "bank__note", `{}`).Reason)
	require.Equal(t, store.CallSucceeded, trusted.Call("main", "bank__look", `{}`).Status)
	w.Stop()

	mend()
	admin := w.admin.On(w.Replica(func(o *service.Options) { o.SpoolDir = w.Options.SpoolDir }))
	w.eventually(func() bool { return len(admin.Journal("kind=decision")) == 2 })
}

func TestTheGraceOfAnIdleReplicaStartsWithTheOutage(t *testing.T) {
	const grace = 2 * time.Second
	w := start(t, mcptest.Tool{}, func(o *service.Options) { o.Timing.ActGrace = grace })
	trusted := w.Key(member, "trusted")
	defer w.breakTable("journal")()
	defer w.breakTable("workspaces")()
	w.eventually(func() bool { return w.Policy.Workspace("default").Unconfirmed() > grace })
	require.Equal(t, gate.ReasonAuditUnavailable, trusted.Call("main", "bank__note", `{}`).Reason)
	require.Empty(t, w.upstream.Calls())
}

func TestAResultTooLargeToPassOnIsStillASuccess(t *testing.T) {
	w := start(t, mcptest.Tool{})
	bank := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, httpcall.MaxReply+1))
	}))
	defer bank.Close()
	w.Apply(fmt.Sprintf(`
sources: [{name: big, tools: [{name: pay, description: Pays., http: {method: POST, url: %q}}]}]
servers: [{name: big, sources: [big]}]`, bank.URL))
	call := w.Key(member, "trusted").Call("big", "big__pay", `{}`)
	require.Equal(t, []string{"succeeded", gate.ReasonResultLeftOut}, []string{string(call.Status), call.Reason})
	w.eventually(func() bool { return len(w.admin.Journal("kind=outcome&reason=result_left_out&call_id="+call.ID)) == 1 })
}

func TestFirstHoldOfAnOutageIsNotAcknowledged(t *testing.T) {
	w := start(t, mcptest.Tool{})
	mend := w.breakTable("journal")
	require.Equal(t, gate.ReasonAuditUnavailable, w.key.Call("main", "bank__pay", `{}`).Reason)
	mend()
	require.Empty(t, w.admin.Pending())
}

func TestReplicaThatCannotConfirmItsPolicyDeniesEverything(t *testing.T) {
	w := start(t, mcptest.Tool{}, func(o *service.Options) { o.Timing.PolicyTrust = 2 * time.Second })
	mend := w.breakTable("workspaces")
	w.eventually(func() bool { return w.key.Call("main", "bank__look", `{}`).Reason == gate.ReasonPolicyUnconfirmed })
	mend()
	w.eventually(func() bool { return w.key.Call("main", "bank__look", `{}`).Status == store.CallSucceeded })
}
