package service_test

import (
	"archive/zip"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/doctor"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

type operated struct {
	*servicetest.Holdpoint
	upstream   *mcptest.Server
	key, admin *servicetest.Client
}

// operate starts a Holdpoint on which up__pay is held and up__work, which handle serves, is allowed.
func operate(t *testing.T, handle func(context.Context, *mcptest.Call) string, adjust ...func(*service.Options)) operated {
	t.Helper()
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "pay"}, mcptest.Tool{Name: "work", Handle: handle})
	h := servicetest.Start(t, `
users: [{email: admin@example.com, role: owner}, {email: member@example.com}]
agents: [{name: helper, level: full}]
sources:
  - {name: up, mcp: {url: "`+upstream.URL+`"}, rules: [{name: payments, match: {tool: pay}, actions: [{hold: {}}]}]}
  - {name: other, mcp: {url: "`+upstream.URL+`"}}
servers: [{name: main, sources: [up, other]}]`, adjust...)
	return operated{h, upstream, h.Key("member@example.com", "helper"), h.Session("admin@example.com")}
}

func TestRestoreNeverRunsACallAgain(t *testing.T) {
	o := operate(t, nil)
	finished := o.key.With("Idempotency-Key", "k").Call("main", "up__work", `{"n":1}`)
	open := o.key.Call("main", "up__pay", `{}`)
	checkpoint := o.admin.Post("/v1/journal/checkpoint", "").Want(http.StatusOK).Body
	o.admin.Post("/v1/backup", "").Want(http.StatusForbidden)
	data := o.DataDir().Post("/v1/backup", "").Want(http.StatusOK).Body
	backup, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	require.NoError(t, err)

	o.admin.Approve(open.ApprovalID)
	require.Equal(t, store.CallSucceeded, o.key.Await(open.ID).Status)
	o.Stop()

	require.ErrorContains(t, store.Restore(t.Context(), o.Options.DatabaseURL, storetest.Key, backup), "already holds a Holdpoint")
	fresh := storetest.URL(t)
	require.ErrorIs(t, store.Restore(t.Context(), fresh, secret.NewKey(), backup), store.ErrWrongKey)
	require.NoError(t, store.Restore(t.Context(), fresh, storetest.Key, backup))
	restored := o.Replica(func(options *service.Options) { options.DatabaseURL = fresh })
	key, admin := o.key.On(restored), o.admin.On(restored)

	require.Equal(t, finished.Result, key.Await(finished.ID).Result)
	require.Equal(t, gate.ReasonRestored, key.Await(open.ID).Reason)
	admin.Decide(open.ApprovalID, `{"decision":"approve"}`).Want(http.StatusConflict)
	require.Equal(t, "frozen", key.Call("main", "up__work", `{}`).Reason)
	require.Len(t, o.upstream.Calls(), 2)
	require.Empty(t, servicetest.Decode[journal.Report](admin.Post("/v1/journal/verify", checkpoint).Want(http.StatusOK)).Findings)

	admin.Post("/v1/workspace/unfreeze", "").Want(http.StatusOK)
	restored.Stop()
	require.Equal(t, store.CallSucceeded, key.On(restored.Replica()).Call("main", "up__work", `{}`).Status)
}

func TestRotatedKeyOpensWaitingCallsAndTheOldKeyNothing(t *testing.T) {
	o := operate(t, nil)
	call := o.key.Call("main", "up__pay", `{"amount":5}`)
	db, next := storetest.Open(t, o.Options.DatabaseURL), secret.NewKey()
	alone := func(want error) func() bool {
		return func() bool { return errors.Is(db.Alone(t.Context(), func() error { return nil }), want) }
	}
	require.Eventually(t, alone(store.ErrReplicasRunning), time.Minute, 20*time.Millisecond)
	o.Stop()
	require.Eventually(t, alone(nil), time.Minute, 20*time.Millisecond)

	require.Error(t, db.RotateKey(t.Context(), secret.NewKey(), func() error { return errors.New("disk full") }))
	storetest.Open(t, o.Options.DatabaseURL)
	require.NoError(t, db.RotateKey(t.Context(), next, func() error { return nil }))
	_, err := service.New(t.Context(), o.Options)
	require.ErrorIs(t, err, store.ErrWrongKey)

	rotated := o.Replica(func(options *service.Options) { options.EncryptionKey = next })
	o.admin.On(rotated).Approve(call.ApprovalID)
	require.Contains(t, string(o.key.On(rotated).Await(call.ID).Result), `"amount":5`)
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	o := operate(t, nil)
	storetest.Exec(t, o.Options.DatabaseURL, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	_, err := service.New(t.Context(), o.Options)
	require.ErrorContains(t, err, "run a newer release")
}

func TestAdminSettlesAnUnknownCall(t *testing.T) {
	o := operate(t, mcptest.Drop)
	call := o.key.Call("main", "up__work", `{"order":7,"password":"hidden"}`)
	o.Session("member@example.com").Get("/v1/unknown-calls").Want(http.StatusForbidden)
	listed := o.admin.Get("/v1/unknown-calls").Want(http.StatusOK).Body
	require.Contains(t, listed, call.ID)
	require.Contains(t, listed, `"order":7`)
	require.NotContains(t, listed, `:"hidden"`)

	path := "/v1/unknown-calls/" + call.ID + "/finding"
	o.admin.Post(path, `{"status":"succeeded","note":"It is in the ledger."}`).Want(http.StatusNoContent)
	o.admin.Post(path, `{"status":"not_run"}`).Want(http.StatusConflict)
	settled := o.key.Await(call.ID)
	require.Equal(t, []string{"succeeded", gate.ReasonRecorded, "It is in the ledger."}, []string{string(settled.Status), settled.Reason, settled.Note})
	require.Equal(t, "admin@example.com", o.admin.Journal("call_id=" + call.ID)[0].GetResolution().GetDecidedBy())
	require.Len(t, o.upstream.Calls(), 1)
}

func TestSourceThatHangsLeavesTheOthersAlone(t *testing.T) {
	arrived, released := make(chan struct{}, 3), make(chan struct{})
	o := operate(t, func(_ context.Context, call *mcptest.Call) string {
		if call.Arguments != `{}` {
			arrived <- struct{}{}
			<-released
		}
		return mcptest.Text("done")
	}, func(options *service.Options) { options.Limits.CallsPerSource = 2 })
	ended := make(chan store.CallStatus)
	for range 2 {
		go func() { ended <- o.key.Call("main", "up__work", `{"hang":true}`).Status }()
		<-arrived
	}
	busy := o.key.Post("/v1/calls", `{"server":"main","tool":"up__work"}`).Want(http.StatusTooManyRequests)
	require.Equal(t, "source_busy", busy.Code())
	require.Equal(t, "1", busy.Header.Get("Retry-After"))
	require.Equal(t, store.CallSucceeded, o.key.Call("main", "other__work", `{}`).Status)
	waiting := o.key.Call("main", "up__pay", `{}`)
	o.admin.Approve(waiting.ApprovalID)

	close(released)
	require.Equal(t, []store.CallStatus{"succeeded", "succeeded", "succeeded"}, []store.CallStatus{<-ended, <-ended, o.key.Await(waiting.ID).Status})
}

func TestCallsThatOutlastTheDrainAreAnsweredUnknown(t *testing.T) {
	arrived := make(chan struct{})
	o := operate(t, func(ctx context.Context, _ *mcptest.Call) string {
		arrived <- struct{}{}
		<-ctx.Done()
		return mcptest.Text("too late")
	}, func(options *service.Options) { options.Drain = time.Millisecond })
	const overREST, overMCP = `{"server":"main","tool":"up__work"}`, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"up__work"}}`
	sends := []func() *servicetest.Response{
		func() *servicetest.Response { return o.key.Post("/v1/calls", overREST) },
		func() *servicetest.Response { return o.key.With("Idempotency-Key", "once").Post("/v1/calls", overREST) },
		func() *servicetest.Response {
			return o.key.With("Accept", "application/json, text/event-stream").Post("/mcp/main", overMCP)
		},
	}
	replies := make(chan string, len(sends))
	for _, send := range sends {
		go func() {
			var body string
			defer func() { replies <- body }()
			body = send().Body
		}()
		<-arrived
	}
	o.Stop()
	for range sends {
		require.Contains(t, <-replies, `"status":"unknown"`)
	}
	restarted := o.admin.On(o.Replica())
	require.Len(t, servicetest.Decode[rest.List[gate.Unknown]](restarted.Get("/v1/unknown-calls")).Items, len(sends))
}

func TestFailedSignInsAreJournalledWithTheirAddressAndAFloodIsNot(t *testing.T) {
	o := operate(t, nil, func(options *service.Options) { options.TrustedProxies = []string{"127.0.0.1/32"} })
	signIn := func(email string) *servicetest.Response {
		return o.Anonymous().With("X-Forwarded-For", "203.0.113.7").Post("/v1/sessions", `{"email":"`+email+`","password":"not the one"}`)
	}
	for range 10 {
		signIn("admin@example.com").Want(http.StatusUnauthorized)
	}
	for range 3 {
		require.Equal(t, "600", signIn("admin@example.com").Want(http.StatusTooManyRequests).Header.Get("Retry-After"))
	}
	const flood = 60
	for i := range flood {
		signIn("typed-a-password-" + strconv.Itoa(i)).Want(http.StatusUnauthorized)
	}
	signIn("member@example.com").Want(http.StatusUnauthorized)

	counts := map[string]int{}
	for _, event := range o.admin.Journal("kind=refusal") {
		require.Equal(t, "From 203.0.113.7.", event.GetMessage())
		require.NotContains(t, event.String(), "typed-a-password")
		counts[event.GetUser()+" "+event.GetReason()]++
	}
	require.Positive(t, counts[" wrong_password"])
	require.Less(t, counts[" wrong_password"], flood)
	delete(counts, " wrong_password")
	require.Equal(t, map[string]int{
		"admin@example.com wrong_password": 10, "admin@example.com too_many_attempts": 1, "member@example.com wrong_password": 1,
	}, counts)
}

func TestKeyPastItsRateIsRefused(t *testing.T) {
	o := operate(t, nil, func(options *service.Options) { options.Limits.CallsPerSecond = 1 })
	require.Eventually(t, func() bool {
		return o.key.Post("/v1/calls", `{"server":"main","tool":"up__work"}`).Status == http.StatusTooManyRequests
	}, time.Minute, time.Millisecond)
	require.Equal(t, store.CallSucceeded, o.Key("member@example.com", "helper").Call("main", "up__work", `{}`).Status)
}

func TestOneTraceFollowsAHeldCallAndMetricsCountIt(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	o := operate(t, nil, func(options *service.Options) {
		options.Tracer = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer("test")
	})
	const trace, marker = "4bf92f3577b34da6a3ce929d0e0e4736", "plantedmarker"
	call := o.key.With("traceparent", "00-"+trace+"-00f067aa0ba902b7-01").Call("main", "up__pay", `{"text":"`+marker+`"}`)
	require.Contains(t, o.Anonymous().Get("/metrics").Body, "holdpoint_pending_gates 1")
	o.admin.Approve(call.ApprovalID)
	require.Eventually(t, func() bool { return len(spans.Ended()) == 3 }, time.Minute, 20*time.Millisecond)

	var names []string
	for _, span := range spans.Ended() {
		names = append(names, span.Name())
		require.Equal(t, trace, span.SpanContext().TraceID().String())
		for _, attribute := range span.Attributes() {
			require.NotContains(t, attribute.Value.AsString(), marker)
		}
	}
	require.Equal(t, []string{"call", "upstream", "gate workflow"}, names)
	require.Contains(t, o.upstream.Calls()[0].Header.Get("traceparent"), trace)

	o.key.Post("/v1/calls", `{"server":"main","tool":"up__absent"}`).Want(http.StatusNotFound)
	metrics := o.Anonymous().Get("/metrics").Want(http.StatusOK).Body
	require.Contains(t, metrics, `holdpoint_calls_total{door="rest",reason="rule_hold",status="pending"} 1`)
	require.Contains(t, metrics, `holdpoint_stored_calls_ended_total{reason="approved",status="succeeded"} 1`)
	require.Contains(t, metrics, `holdpoint_calls_total{door="rest",reason="tool_not_found",status="refused"} 1`)
	require.Contains(t, metrics, `holdpoint_upstream_seconds_count{status="succeeded"} 1`)
	require.NotContains(t, metrics, marker)
}

func TestDoctorNamesWhatIsWrong(t *testing.T) {
	o := operate(t, nil)
	statusOf := func(name string) (status doctor.Status) {
		for _, check := range servicetest.Decode[rest.List[doctor.Check]](o.admin.Get("/v1/doctor").Want(http.StatusOK)).Items {
			if check.Name == name && status == "" {
				status = check.Status
			}
		}
		return status
	}
	require.Eventually(t, func() bool { return statusOf("temporal") == doctor.OK }, time.Minute, 50*time.Millisecond)
	require.Equal(t, doctor.OK, statusOf("journal"))
	storetest.Exec(t, o.Options.DatabaseURL, `ALTER TABLE journal RENAME TO broken`)
	o.key.Call("main", "up__work", `{}`)
	require.Equal(t, doctor.Failed, statusOf("journal"))
}
