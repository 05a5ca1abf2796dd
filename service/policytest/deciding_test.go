package policytest

import (
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/identity"
)

const (
	approve = `{"decision":"approve"}`
	deny    = `{"decision":"deny"}`
)

func holdFor(options string) string {
	return `[{name: payments, match: {tool: pay}, actions: [{hold: ` + options + `}]}]`
}

func edit(patch string) string { return `{"decision":"approve","arguments":` + patch + `}` }

func TestWhoMayDecide(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, hold, setting string
		may                 []string
	}{
		{"by default the owner, admins and the requester", `{}`, ``, []string{first, admin, requester}},
		{"someone else", `{someone_else: true}`, ``, []string{first, admin}},
		{"named people and nobody else", `{approvers: [FINANCE-2@example.com]}`, ``, []string{second}},
		{"a group", `{approvers: ["group:finance"]}`, ``, []string{first, second}},
		{"no rule undoes the workspace", `{approvers: [` + requester + `, ` + second + `], someone_else: false}`, `workspace: {someone_else: true}`, []string{second}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, `[]`)
			w.Apply(c.setting + "\nservers: [{name: main, owner: " + first + ", sources: [bank], rules: " + holdFor(c.hold) + "}]")
			for i, person := range []string{admin, requester, first, second} {
				status := http.StatusForbidden
				if slices.Contains(c.may, person) {
					status = http.StatusOK
				}
				held := w.hold(w.free, `{"n":`+strconv.Itoa(i)+`}`)
				require.Equal(t, status, w.Session(person).Decide(held.ApprovalID, approve).Status, person)
			}
		})
	}
}

func TestWhichCredentialMayDecide(t *testing.T) {
	w := newWorld(t, holdFor(`{}`))
	token, held := w.Token(requester, identity.Decide), w.hold(w.free, `{}`)
	require.Equal(t, "wrong_channel", token.Decide(held.ApprovalID, approve).Want(http.StatusForbidden).Code())

	w.setRules(holdFor(`{decide_from: [api]}`))
	held = w.hold(w.free, `{"n":1}`)
	w.free.Decide(held.ApprovalID, approve).Want(http.StatusForbidden)
	w.DataDir().Decide(held.ApprovalID, approve).Want(http.StatusForbidden)
	w.Token(requester, identity.Manage).Decide(held.ApprovalID, approve).Want(http.StatusForbidden)
	token.Approve(held.ApprovalID)

	paused := callMCP(t, w.watched, "main", "bank__ls", `{}`)
	w.Session(first).Decide(paused.ApprovalID, approve).Want(http.StatusForbidden)
	token.Decide(paused.ApprovalID, `{"decision":"approve","note":"Fine."}`).Want(http.StatusOK)
	for gateID, otherChannel := range map[string]bool{held.ApprovalID: false, paused.ApprovalID: true} {
		resolution := w.DataDir().Journal("kind=resolution&approval_id=" + gateID)[0].GetResolution()
		require.Equal(t, requester, resolution.GetDecidedBy())
		require.Equal(t, otherChannel, resolution.GetOtherChannel())
	}
}

func TestAQuorumTakesDifferentPeopleWhoAreStillApprovers(t *testing.T) {
	w := newWorld(t, holdFor(`{approvers: ["group:finance", `+admin+`], quorum: 2}`))
	held := w.hold(w.free, `{}`)
	require.EqualValues(t, "pending", w.Session(first).Approve(held.ApprovalID).Status)
	w.Session(first).Decide(held.ApprovalID, approve).Want(http.StatusConflict)

	w.Apply(`users: [{email: ` + first + `, groups: []}]`)
	require.Equal(t, 1, w.Session(second).Approve(held.ApprovalID).Approvals)
	require.Empty(t, w.sent())
	w.Session(admin).Approve(held.ApprovalID)
	require.EqualValues(t, "succeeded", w.free.Await(held.ID).Status)

	refused := w.hold(w.free, `{"n":1}`)
	w.Session(second).Approve(refused.ApprovalID)
	w.Session(admin).Decide(refused.ApprovalID, deny).Want(http.StatusOK)
	require.Equal(t, "denied rejected", ending(w.free.Await(refused.ID)), "one denial ends it")
	require.Len(t, w.sent(), 1)
}

func TestAnEditThatARuleForbidsLeavesTheGateOpen(t *testing.T) {
	w := newWorld(t, `[`+holdPayments+`, {actions: [{limit: {arg: amount, max: 1000}}, {set: {currency: EUR}}]}]`)
	held, person := w.hold(w.free, `{"amount":900,"id":9007199254740993,"token":"s3cret"}`), w.Session(requester)
	for _, patch := range []string{`{"amount":1001}`, `{"amount":null}`, `{"Amount":1}`, `{"currency":"USD"}`, `{"token":"[hidden]"}`} {
		require.Equal(t, "edit_refused", person.Decide(held.ApprovalID, edit(patch)).Want(http.StatusUnprocessableEntity).Code(), patch)
	}
	require.EqualValues(t, 1, person.Gate(held.ApprovalID).Revision)

	person.Decide(held.ApprovalID, edit(`{"amount":10.10}`)).Want(http.StatusOK)
	require.Equal(t, []string{"amount"}, w.free.Await(held.ID).Edited, "the agent is told what changed")
	require.Equal(t, []string{`{"amount":10.10,"id":9007199254740993,"token":"s3cret","currency":"EUR"}`}, w.sent())
}

func TestAnEditVoidsEarlierVotes(t *testing.T) {
	w := newWorld(t, holdFor(`{approvers: ["group:finance"], quorum: 2}`))
	held, one := w.hold(w.free, `{"amount":900}`), w.Session(first)
	one.Approve(held.ApprovalID)
	w.Session(second).Decide(held.ApprovalID, edit(`{"amount":950}`)).Want(http.StatusOK)
	require.Equal(t, 1, one.Gate(held.ApprovalID).Approvals)
	one.Decide(held.ApprovalID, `{"decision":"approve","revision":1}`).Want(http.StatusConflict)
	require.Empty(t, w.sent())

	one.Decide(held.ApprovalID, `{"decision":"approve","revision":2}`).Want(http.StatusOK)
	w.free.Await(held.ID)
	require.Equal(t, []string{`{"amount":950}`}, w.sent())
}

func TestAnEditAtTheSecondGateAsksTheFirstAgain(t *testing.T) {
	w := newWorld(t, `[{actions: [{hold: {approvers: [`+first+`]}}]}, {actions: [{hold: {approvers: [`+second+`]}}]}]`)
	held, one := w.hold(w.free, `{"amount":900}`), w.Session(first)
	one.Approve(held.ApprovalID)
	later := w.nextGate(held.ApprovalID)
	w.Session(second).Decide(later, edit(`{"amount":950}`)).Want(http.StatusOK)
	again := w.nextGate(later)
	require.Empty(t, w.sent())

	require.JSONEq(t, `{"amount":950}`, string(one.Approve(again).Preview))
	w.free.Await(held.ID)
	require.Equal(t, []string{`{"amount":950}`}, w.sent())
}

func TestAnEditIntoAStricterHoldMeetsIt(t *testing.T) {
	w := newWorld(t, `[{match: {when: "args.amount > 100"}, actions: [{hold: {approvers: [`+first+`]}}]}]`)
	held := w.hold(w.watched, `{"amount":5}`)
	person := w.Session(requester)
	person.Decide(held.ApprovalID, edit(`{"amount":900}`)).Want(http.StatusOK)
	person.Decide(w.nextGate(held.ApprovalID), approve).Want(http.StatusForbidden)
	require.Empty(t, w.sent())
}
