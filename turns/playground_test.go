package turns_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/turns/modeltest"
)

func TestThePlaygroundStreamsPausesAndResumes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	b := portaltest.Open(t, w.Holdpoint, member)
	say := func(text string) {
		b.Fill("Message", text)
		b.Click("Send")
	}
	stall := make(chan struct{})
	w.model.Script(modeltest.Reply{Text: "<b>Certainly</b>, I will refund order 1042.", Calls: []string{`shop__refund {"amount":10.10}`}, Stall: stall})
	b.Go("/playground")
	say("Please refund order 1042.")
	b.See("<b>Certainly</b>,", "Working")
	stall <- struct{}{}
	stall <- struct{}{}
	b.See("<b>Certainly</b>, I will") // The last word before a pause shows too, however soon it follows another.
	close(stall)
	b.See("refund order 1042.", "10.10", "Approve for this thread", "Paused")
	b.Miss("always")
	require.False(t, portaltest.Eval[bool](b, `[...document.scripts].some((s) => s.src.includes("keys"))`), "a stray letter must not decide")
	b.Check("playground-paused")

	b.Fill("Note (optional)", "Ask finance first")
	b.Click("Deny")
	b.See(`"note":"Ask finance first"`)
	say(`call shop__refund {"amount":2}`)
	b.See("Paused")
	b.Click("Approve once")
	b.See(`Heard: {"amount":2}`)
	say(`call shop__refund {"amount":3}`)
	b.See("Paused")
	b.Click("Approve for this thread")
	b.See(`Heard: {"amount":3}`)
	say(`call shop__refund {"amount":4}`)
	b.See(`Heard: {"amount":4}`)
	require.Equal(t, []string{`refund {"amount":2}`, `refund {"amount":3}`, `refund {"amount":4}`}, w.sent())

	thread := strings.TrimPrefix(portaltest.Eval[string](b, "location.href"), w.URL)
	require.NotContains(t, w.Session(owner).Get(thread).Want(http.StatusOK).Body, "1042", "not even an owner reads another's thread")
}

func TestThePlaygroundCallsAToolFromItsForm(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	b := portaltest.Open(t, w.Holdpoint, owner)
	b.Go("/playground?agent=plain")
	b.See("has no model")
	b.Fill("Tool", "shop__refund")
	b.Click("Open")
	b.Fill("Amount", "9007199254740993")
	b.Click("Call the tool")
	b.See("Paused")
	w.token.Approve(w.token.Pending()[0].ID)
	b.See("Result", `"amount": 9007199254740993`)

	b.Fill("Amount", "5")
	b.Click("Call the tool")
	b.See("Paused")
	b.Click("Stop")
	b.See("You stopped this turn")
	b.Check("playground-form")
	require.Empty(t, w.token.Pending())
	require.Equal(t, []string{`refund {"amount":9007199254740993}`}, w.sent())
}

func TestAMemberCannotPickAnotherAgentInThePlayground(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Apply(`agents: [{name: plain, level: full}]`)
	form := w.Session(member).With("Content-Type", "application/x-www-form-urlencoded")
	form.Post("/playground?server=main&agent=plain&tool=shop__refund", "id=m&value.amount=1").Want(http.StatusConflict)
	require.Empty(t, w.sent())
}
