package policytest

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

// answer decides a held call as the person, and waits for its end.
func (w *world) answer(person string, held *gate.Call, decision string) {
	w.t.Helper()
	w.Session(person).Decide(held.ApprovalID, decision).Want(http.StatusOK)
	w.watched.Await(held.ID)
}

// reasonFor returns why the call got its verdict, as the journal has it.
func (w *world) reasonFor(call *gate.Call) string {
	w.t.Helper()
	return w.DataDir().Journal("kind=decision&call_id=" + call.ID)[0].GetReason()
}

func standing(person *servicetest.Client) []gate.Standing {
	return servicetest.Decode[rest.List[gate.Standing]](person.Get("/v1/standing-answers").Want(http.StatusOK)).Items
}

func TestAlwaysCoversTheRequestersSameArgumentsUntilRevoked(t *testing.T) {
	w := newWorld(t, `[]`)
	w.answer(admin, w.hold(w.watched, `{"to":"a","memo":"x"}`), `{"decision":"approve","scope":"always","free":["memo"]}`)

	require.Equal(t, "auto_approve", w.reasonFor(pay(w.Key(requester, "watched"), `{"memo":"y", "to":"a"}`)))
	require.EqualValues(t, "succeeded", callMCP(t, w.watched, "main", "bank__pay", `{"to":"a"}`).Status)
	w.hold(w.watched, `{"to":"b","memo":"x"}`)
	w.hold(w.Key(admin, "watched"), `{"to":"a","memo":"x"}`)
	require.Equal(t, "pending supervised", ending(w.watched.Call("main", "bank__rm", `{"to":"a","memo":"x"}`)))

	person := w.Session(requester)
	person.Post("/v1/standing-answers", `{}`).Want(http.StatusMethodNotAllowed)
	entry := "/v1/standing-answers/" + standing(person)[0].ID
	w.Session(first).Do(http.MethodDelete, entry, "").Want(http.StatusNotFound)
	person.Do(http.MethodDelete, entry, "").Want(http.StatusNoContent)
	w.hold(w.watched, `{"to":"a","memo":"x"}`)
}

func TestAWindowCoversOneKeyThreadAndTool(t *testing.T) {
	w := newWorld(t, `[]`)
	const thread = `{"decision":"approve","scope":"thread"}`
	person := w.Session(requester)
	person.Decide(w.hold(w.watched, `{}`).ApprovalID, thread).Want(http.StatusUnprocessableEntity)
	w.answer(requester, w.watched.CallIn("t1", "main", "bank__pay", `{"n":1}`), thread)

	require.Equal(t, "thread_window", w.reasonFor(w.watched.CallIn("t1", "main", "bank__pay", `{"n":2}`)))
	require.EqualValues(t, "succeeded", callMCP(t, w.watched.With("Holdpoint-Thread-Id", "t1"), "main", "bank__pay", `{"n":3}`).Status)
	for _, call := range []*gate.Call{
		w.watched.CallIn("t2", "main", "bank__pay", `{"n":2}`), w.watched.CallIn("t1", "main", "bank__rm", `{}`),
		w.Key(requester, "watched").CallIn("t1", "main", "bank__pay", `{"n":2}`),
	} {
		require.Equal(t, "pending supervised", ending(call))
	}

	window := standing(person)[0]
	require.WithinDuration(t, window.CreatedAt.Add(8*time.Hour), *window.ExpiresAt, 5*time.Minute)
	person.Do(http.MethodDelete, "/v1/standing-answers/"+window.ID, "").Want(http.StatusNoContent)
	require.Equal(t, "pending supervised", ending(w.watched.CallIn("t1", "main", "bank__pay", `{"n":4}`)))
}

func TestEditingSeedsDoesNotReachAUserWhoHasAnswered(t *testing.T) {
	w := newWorld(t, `[]`)
	w.Apply(`agents: [{name: watched, auto_approve: [{source: bank, tool: ls}]}]`)
	w.answer(requester, w.hold(w.watched, `{}`), approve)
	w.Apply(`agents: [{name: watched, auto_approve: [{source: bank, tool: get}]}]`)

	newcomer := w.Key(first, "watched")
	require.Equal(t, "auto_approve", w.reasonFor(w.watched.Call("main", "bank__ls", `{}`)))
	require.Equal(t, "supervised", w.reasonFor(w.watched.Call("main", "bank__get", `{}`)))
	require.Equal(t, "supervised", w.reasonFor(newcomer.Call("main", "bank__ls", `{}`)))
	require.Equal(t, "auto_approve", w.reasonFor(newcomer.Call("main", "bank__get", `{}`)))
}

func TestAlwaysAskAndRulesNeverOfferToBroaden(t *testing.T) {
	w := newWorld(t, `[`+holdPayments+`]`)
	w.Apply(`agents: [{name: watched, always_ask: [{source: bank, tool: ls}]}]`)
	person := w.Session(requester)
	for _, tool := range []string{"bank__pay", "bank__ls"} {
		held := w.watched.CallIn("t1", "main", tool, `{}`)
		for _, scope := range []string{"thread", "always"} {
			require.Equal(t, "scope_not_offered", person.Decide(held.ApprovalID, `{"decision":"approve","scope":"`+scope+`"}`).Code())
		}
		w.answer(requester, held, approve)
		require.EqualValues(t, "pending", w.watched.CallIn("t1", "main", tool, `{}`).Status)
	}
}
