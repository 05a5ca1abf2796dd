package notify_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/notifycmd"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func deliveries(r *servicetest.Response) []notify.Delivery {
	return servicetest.Decode[rest.List[notify.Delivery]](r.Want(http.StatusOK)).Items
}

func (w *world) failing() []notify.Delivery {
	return deliveries(w.admin.Get("/v1/sources/bank/target/failing"))
}

func (w *world) unheard(gateID string) string {
	why, err := w.Notify.Unheard(w.t.Context(), gateID)
	require.NoError(w.t, err)
	return why[gateID]
}

func TestATargetThatKeepsFailingIsFlaggedUntilItChangesAndItsNoticesFollowIt(t *testing.T) {
	w, hook := start(t), receive(t, http.StatusNotFound)
	w.holdAll("", "")
	require.Equal(t, notify.NowhereToSend, w.unheard(w.hold(`{"n": 1}`).ApprovalID))

	w.holdAll("", webhookAt(hook.URL))
	call := w.hold(`{"n": 2}`)
	w.attempts(call.ApprovalID, 3)
	require.Equal(t, []notify.Delivery{
		{Medium: notify.Webhook, Recipient: "the webhook of the source bank", Problem: "it answered with status 404"},
	}, w.failing())
	require.Equal(t, notify.KeepsFailing, w.unheard(call.ApprovalID))
	again := config.Input{Name: "test.yaml", Text: w.holding("", webhookAt(hook.URL))}
	applied, err := w.Manage.Apply(t.Context(), identity.DataDir(w.Workspace), again, false)
	require.NoError(t, err)
	require.Contains(t, fmt.Sprint(applied.Warnings), "keeps failing: it answered with status 404")

	w.holdAll("", webhookAt(w.slack.Webhook("ops")))
	require.Empty(t, w.failing())
	w.slack.Await("ops", call.ApprovalURL)
	eventually(t, func() bool { return w.unheard(call.ApprovalID) == "" })
}

func TestACallHeldWithoutATargetIsAnnouncedOnceThereIsOne(t *testing.T) {
	w, hook := start(t), receive(t, http.StatusInternalServerError)
	w.holdAll("", "")
	require.Contains(t, w.admin.Post("/v1/sources/bank/target/test", "").Body, "There is nowhere to send a test. Save a target on the source bank first")
	call := w.hold(`{"n": 1}`)
	require.Equal(t, notify.NowhereToSend, w.unheard(call.ApprovalID))

	w.holdAll("", webhookAt(hook.URL))
	w.attempts(call.ApprovalID, 1)
	require.Contains(t, []string{notify.NotDelivered, notify.KeepsFailing}, w.unheard(call.ApprovalID))
	hook.answer(http.StatusOK)
	eventually(t, func() bool { return w.unheard(call.ApprovalID) == "" })
	require.Contains(t, hook.got(2)[1].body, call.ApprovalID)
}

func TestATestShowsTheRealOutcomeOfEachPart(t *testing.T) {
	w, hook := start(t), receive(t, http.StatusInternalServerError)
	w.holdAll("", signedAt(hook.URL)+", email: finance@example.com, slack_channel: nowhere")
	require.Equal(t, []notify.Delivery{
		{Medium: notify.Email, Recipient: finance, Problem: "the address is saved and nothing is being sent, because no mail server is configured"},
		{Medium: notify.SlackChannel, Recipient: "nowhere", Problem: "Slack answered channel_not_found"},
		{Medium: notify.Webhook, Recipient: "the webhook of the source bank", Problem: "it answered with status 500"},
	}, deliveries(w.admin.Post("/v1/sources/bank/target/test", "")))
	kind, _ := verified(t, hook.got(1)[0])
	require.Equal(t, "test", kind)
	require.Len(t, w.failing(), 2)

	hook.answer(http.StatusOK)
	require.Empty(t, deliveries(w.admin.Post("/v1/sources/bank/target/test", ""))[2].Problem)
	require.Len(t, w.failing(), 1)

	w.Session(member).Post("/v1/sources/bank/target/test", "").Want(http.StatusForbidden)
	w.Session(member).Get("/v1/sources/bank/target/failing").Want(http.StatusForbidden)
	w.admin.Post("/v1/sources/absent/target/test", "").Want(http.StatusNotFound)
	require.Equal(t, "nowhere_to_send", w.admin.Post("/v1/workspace/target/test", "").Code())
	for range 8 {
		w.admin.Post("/v1/sources/bank/target/test", "").Want(http.StatusOK)
	}
	w.admin.Post("/v1/sources/bank/target/test", "").Want(http.StatusTooManyRequests)
}

func TestAMembersTargetCannotReachAPrivateAddress(t *testing.T) {
	w, hook := start(t), receive(t, http.StatusOK)
	w.holdAll("", "")
	w.Apply(`servers: [{name: main, sources: [bank], owner: member@example.com}]`)
	owner := w.Policy.Workspace(w.Workspace).Users[member].Person("portal", identity.Manage)
	target := config.Input{Name: "own.yaml", Text: fmt.Sprintf(`servers: [{name: main, sources: [bank], owner: %s, target: {webhook: %q}}]`, member, hook.URL)}
	_, err := w.Manage.Apply(t.Context(), owner, target, true)
	require.Contains(t, cli.Explain(err).Error(), "private")

	// A name that was public when it was saved and is private now leaves an address that no admin chose.
	item := w.Policy.Workspace(w.Workspace).Servers["main"]
	doc := *item.Doc
	doc.Target.Webhook = hook.URL
	data, err := config.Encode(&doc, nil)
	require.NoError(t, err)
	require.NoError(t, w.Policy.Change(t.Context(), w.Workspace, func(q *store.Queries) error {
		return q.PutConfigItem(t.Context(), &store.ConfigItem{ID: item.ID, Workspace: w.Workspace, Kind: "server", Name: "main", Data: data})
	}))
	require.Contains(t, deliveries(w.Session(member).Post("/v1/servers/main/target/test", ""))[0].Problem, "the address is private")
	require.Empty(t, hook.got(0))
}

func TestTheCommandPrintsEachOutcomeAndFailsIfOneDoes(t *testing.T) {
	w, callback := start(t), receive(t, http.StatusTeapot)
	w.Apply(fmt.Sprintf(`
workspace: {target: {%s}}
agents: [{name: helper, callback: {url: %q, secret: %s}}]`, webhookAt(w.slack.Webhook("ops")), callback.URL, signingSecret))
	run := func(args ...string) (string, error) {
		var out strings.Builder
		command, err := kong.Must(new(notifycmd.Notify), kong.BindTo(t.Context(), (*context.Context)(nil)), kong.Bind(&cli.Terminal{Out: &out})).
			Parse(append(args, "--url", w.URL, "--token", w.Options.AdminToken))
		require.NoError(t, err)
		err = command.Run()
		return out.String(), err
	}
	out, err := run("test")
	require.NoError(t, err)
	require.Regexp(t, `slack_webhook +the webhook of the workspace +sent`, out)
	w.slack.Await("ops", "A test from Holdpoint")

	out, err = run("test", "--agent", "helper")
	require.Error(t, err)
	require.Contains(t, out, "it answered with status 418")
}
