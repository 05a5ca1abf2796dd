package slack_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/slack"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
	"github.com/holdpoint/holdpoint/internal/notify/slackfake"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin   = "admin@example.com"
	member  = "member@example.com"
	finance = "finance@example.com"

	financeDecides = `approvers: ["group:finance"], decide_from: [portal, slack]`
	arguments      = `{"payee": "<!channel> & Sons", "id": 9007199254740993, "api_key": "hidden-value"}`
)

// world has one held call, whose message is in the channel.
type world struct {
	*servicetest.Holdpoint
	t          *testing.T
	slack      *slackfake.Server
	upstream   *mcptest.Server
	key, admin *servicetest.Client
	call       *gate.Call
	message    slackfake.Message
	socket     bool
}

func start(t *testing.T, socket bool, hold, arguments string) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, slack: slackfake.New(t), upstream: mcptest.New(t, mcptest.Tool{Name: "pay"}, mcptest.Tool{Name: "note"}), socket: socket}
	w.slack.AddUsers(
		slackfake.User{ID: "UFIN", Email: "Finance@example.com"}, slackfake.User{ID: "UTRE", Email: "treasury@example.com"},
		slackfake.User{ID: "UMEM", Email: member}, slackfake.User{ID: "UBY", Email: "bystander@example.com"},
		slackfake.User{ID: "UNEW", Email: "new@example.com"}, slackfake.User{ID: "UOUT", Email: finance, Team: "T0OTHER"},
		slackfake.User{ID: "URAW", Email: finance, Unconfirmed: true}, slackfake.User{ID: "UOLD", Email: finance, Deleted: true})
	w.Holdpoint = servicetest.Start(t, fmt.Sprintf(`
users:
  - {email: admin@example.com, role: owner}
  - {email: member@example.com}
  - {email: bystander@example.com}
  - {email: finance@example.com, groups: [finance]}
  - {email: treasury@example.com, groups: [finance]}
agents: [{name: helper}]
sources: [{name: bank, mcp: {url: %q}, rules: [{match: {tool: pay}, actions: [{hold: {%s}}]}]}]
servers: [{name: main, sources: [bank], target: {slack_channel: COPS}}]`, w.upstream.URL, hold), func(o *service.Options) {
		o.Notifications.Slack = slackapp.Config{BotToken: slackfake.BotToken, APIURL: w.slack.APIURL, SigningSecret: slackfake.SigningSecret}
		if socket {
			o.Notifications.Slack.SigningSecret, o.Notifications.Slack.AppToken = "", slackfake.AppToken
		}
	})
	w.key, w.admin = w.Key(member, "helper"), w.Session(admin)
	w.hold("bank__pay", arguments)
	return w
}

func (w *world) hold(tool, arguments string) {
	w.call = w.key.Call("main", tool, arguments)
	w.message = w.slack.Await("COPS", w.call.ApprovalURL)
}

func (w *world) post(i slackfake.Interaction) int {
	return w.slack.Post(w.URL+slack.Path, i, slackfake.SigningSecret, time.Now())
}

func (w *world) deliver(i slackfake.Interaction) {
	w.t.Helper()
	if w.socket {
		w.slack.Push(i)
	} else {
		require.Equal(w.t, http.StatusOK, w.post(i))
	}
}

// review presses Review and waits for the modal to show the text. Like a person, it presses again if the
// click's three seconds pass, as they can on a loaded machine.
func (w *world) review(user, text string) *slackfake.Modal {
	w.t.Helper()
	var pressed time.Time
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if time.Since(pressed) > 5*time.Second {
			w.deliver(w.slack.Click(user, w.message, slackapp.ActionReview))
			pressed = time.Now()
		}
		if w.slack.HasModal(user) {
			break
		}
	}
	return w.slack.AwaitModal(user, text)
}

func (w *world) answer(user string, modal *slackfake.Modal, decision, told string) {
	w.t.Helper()
	w.deliver(w.slack.Submit(user, modal, map[string]string{"decision": decision, "note": "Seen in Slack."}))
	w.slack.AwaitModal(user, told)
}

func (w *world) requireUndecided() {
	w.t.Helper()
	view := w.admin.Gate(w.call.ApprovalID)
	require.Equal(w.t, store.GatePending, view.Status)
	require.Empty(w.t, view.Votes)
	require.Empty(w.t, w.upstream.Calls())
}

func TestAnApproverReadsThePreviewPrivatelyAndApproves(t *testing.T) {
	for name, socket := range map[string]bool{"over HTTP": false, "over Socket Mode": true} {
		t.Run(name, func(t *testing.T) {
			w := start(t, socket, financeDecides, arguments)
			w.deliver(w.slack.Click("UFIN", w.message, slackapp.ActionOpen))
			require.NotContains(t, w.slack.Received(), "Sons")
			if socket {
				w.slack.Disconnect()
				require.Equal(t, http.StatusNotFound, w.post(w.slack.Click("UFIN", w.message, slackapp.ActionOpen)))
			}

			modal := w.review("UFIN", `"payee": "<!channel> & Sons"`)
			require.Contains(t, modal.Text, "9007199254740993")
			require.Contains(t, modal.Text, "Hidden: api_key")
			w.requireUndecided()

			w.answer("UFIN", modal, "approve", "You approved the call.")
			require.Equal(t, store.CallSucceeded, w.key.Await(w.call.ID).Status)
			require.Len(t, w.upstream.Calls(), 1)
			resolution := w.admin.Journal("kind=resolution")[0].Resolution
			require.Equal(t, []string{finance, "slack", "Seen in Slack."}, []string{resolution.DecidedBy, resolution.Channel, resolution.Note})

			updated := w.slack.Await("COPS", "Approved by "+finance)
			require.Empty(t, updated.Buttons)
			require.NotContains(t, updated.Text, "Sons")
			require.NotContains(t, w.slack.Received(), "hidden-value")
			require.Empty(t, w.review("UTRE", gate.ErrGateEnded.Message).Submit)
		})
	}
}

func TestADenialReachesTheAgentWithItsNote(t *testing.T) {
	w := start(t, false, financeDecides, arguments)
	w.answer("UFIN", w.review("UFIN", "Sons"), "deny", "You denied the call.")
	call := w.key.Await(w.call.ID)
	require.Equal(t, store.CallDenied, call.Status)
	require.Equal(t, "Seen in Slack.", call.Note)
}

func TestABadSignatureAStaleTimestampAndAReplayDecideNothing(t *testing.T) {
	w := start(t, false, financeDecides, arguments)
	modal, address := w.review("UFIN", "Sons"), w.URL+slack.Path
	approval := w.slack.Submit("UFIN", modal, map[string]string{"decision": "approve"})
	require.Equal(t, http.StatusUnauthorized, w.slack.Post(address, approval, "another secret", time.Now()))
	require.Equal(t, http.StatusUnauthorized, w.slack.Post(address, approval, slackfake.SigningSecret, time.Now().Add(-6*time.Minute)))
	w.Anonymous().Submit(slack.Path, "payload", approval.Payload).Want(http.StatusUnauthorized)
	require.Equal(t, http.StatusBadRequest, w.post(slackfake.Interaction{Payload: "{"}))
	require.Equal(t, http.StatusRequestEntityTooLarge, w.post(slackfake.Interaction{Payload: strings.Repeat("x", 1<<20)}))
	w.requireUndecided()

	// The request is refused on its merits, and would pass on them by the time that it comes again, to another replica.
	w.Apply(`users: [{email: finance@example.com, groups: []}]`)
	w.deliver(approval)
	w.slack.AwaitModal("UFIN", "You are not one of the people who decide this.")
	w.Apply(`users: [{email: finance@example.com, groups: [finance]}]`)
	require.Equal(t, http.StatusConflict, w.slack.Post(w.Replica().URL+slack.Path, approval, slackfake.SigningSecret, time.Now()))
	w.requireUndecided()
}

func TestUnknownAndIneligiblePeopleAreToldWhyAndSeeNoPreview(t *testing.T) {
	w := start(t, false, financeDecides, arguments)
	refusals := map[string]string{
		"UOUT": "cannot tell who you are", "URAW": "cannot tell who you are", "UOLD": "cannot tell who you are", "UNONE": "cannot tell who you are",
		"UNEW": "Ask an admin to add you", "UMEM": "You are not one of the people who decide this.", "UBY": gate.ErrNotYours.Message,
	}
	for user, why := range refusals {
		require.Empty(t, w.review(user, why).Submit)
	}
	require.NotContains(t, w.slack.Received(), "Sons")
	require.GreaterOrEqual(t, len(w.admin.Journal("kind=refusal")), len(refusals))

	// An approver who has not seen the preview cannot use the modal of one who has.
	modal := w.review("UFIN", "Sons")
	w.answer("UTRE", modal, "approve", "out of date")
	w.requireUndecided()
}

func TestAQuorumCountsSlackAndAnEditVoidsAnOpenModal(t *testing.T) {
	w := start(t, false, financeDecides+", quorum: 2", arguments)
	before := w.review("UFIN", "Sons")
	w.Session("treasury@example.com").Decide(w.call.ApprovalID, `{"decision": "approve", "arguments": {"payee": "Daughters"}}`).Want(http.StatusOK)
	w.answer("UFIN", before, "approve", gate.ErrOldRevision.Message)
	require.Empty(t, w.upstream.Calls())
	w.answer("UFIN", w.review("UFIN", "Daughters"), "approve", "You approved the call.")

	w.hold("bank__pay", `{"payee": "Cousins"}`)
	w.answer("UFIN", w.review("UFIN", "Cousins"), "approve", "The call has 1 of the 2 that it needs.")
}

func TestSlackDecidesOnlyWhereItIsAllowed(t *testing.T) {
	w := start(t, false, `approvers: ["group:finance"]`, arguments)
	onlyOpen := []slackfake.Button{{ActionID: slackapp.ActionOpen}}
	require.Equal(t, onlyOpen, w.message.Buttons)
	w.message.Buttons = []slackfake.Button{{ActionID: slackapp.ActionReview, Value: w.call.ApprovalID}}
	w.review("UFIN", "Decide it in the portal.")
	require.NotContains(t, w.slack.Received(), "Sons")

	w.hold("bank__note", `{"text": "first"}`)
	require.Equal(t, onlyOpen, w.message.Buttons)
	w.Apply(`workspace: {slack_decides: true}`)
	w.hold("bank__note", `{"text": "second"}`)
	w.answer("UMEM", w.review("UMEM", "second"), "approve", "You approved the call.")
}

func TestAPreviewThatDoesNotFitIsNotOfferedForDecision(t *testing.T) {
	var fields []string
	for i := range 60 {
		fields = append(fields, fmt.Sprintf(`"field%d": %q`, i, strings.Repeat("& ", 100)))
	}
	w := start(t, false, financeDecides, "{"+strings.Join(fields, ",")+"}")
	require.Empty(t, w.review("UFIN", "too long to show here").Submit)
}
