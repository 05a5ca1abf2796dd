package notify_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
)

func TestABurstOnTwoReplicasWithARestartIsAnnouncedWholeAndWithinTheRate(t *testing.T) {
	const holds = 200
	w, hook := start(t), receive(t, http.StatusOK)
	w.holdAll("", "slack_channel: COPS, "+webhookAt(w.slack.Webhook("ops")))
	w.Apply(`servers: [{name: main, sources: [bank], target: {` + webhookAt(hook.URL) + `}}]`)
	second := w.Replica()

	began, pace := time.Now(), time.NewTicker(10*time.Second/holds)
	defer pace.Stop()
	var calls []*gate.Call
	for i := range holds {
		if <-pace.C; i == holds/2 {
			w.Stop()
			w.Holdpoint = w.Replica()
			w.key, w.admin = w.key.On(w.Holdpoint), w.admin.On(w.Holdpoint)
		}
		key := w.key
		if i%2 == 1 {
			key = key.On(second)
		}
		calls = append(calls, key.Call("main", "bank__pay", fmt.Sprintf(`{"n": %d}`, i)))
	}
	held := time.Since(began)
	eventually(t, func() bool { return len(w.sql(`SELECT gate_id FROM notices WHERE status = 'sent'`)) == 3*holds })
	t.Logf("held in %s, and all announced after %s in %d Slack messages", held, time.Since(began), len(w.slack.Messages("COPS")))

	require.Zero(t, w.slack.TooSoon())
	var posted strings.Builder
	for _, r := range hook.got(1) {
		posted.WriteString(r.body)
	}
	for _, call := range calls {
		require.Equal(t, 1, strings.Count(posted.String(), `"id":"`+call.ApprovalID), "each gate is in one note")
	}
	for _, channel := range []string{"ops", "COPS"} {
		told, messages := 0, w.slack.Messages(channel)
		for _, m := range messages {
			count := 1
			_, _ = fmt.Sscanf(m.Text, "%d calls are waiting", &count)
			told += count
		}
		require.Equal(t, holds, told)
		require.Less(t, len(messages), holds/10)
	}
}

func TestADigestIsUpdatedWhenItsLastGateEnds(t *testing.T) {
	w := start(t)
	w.holdAll("", "slack_channel: COPS")
	w.slack.Await("COPS", w.hold(`{}`).ApprovalURL)
	eventually(t, func() bool { return len(w.sql(`SELECT gate_id FROM notices WHERE status = 'sent'`)) == 1 })

	// This is what a replica leaves that dies while it sends: a lease, which runs out.
	w.sql(`UPDATE destinations SET free_at = now() + interval '1 hour' RETURNING id`)
	var calls []*gate.Call
	for i := range 4 {
		calls = append(calls, w.hold(fmt.Sprintf(`{"n": %d}`, i)))
	}
	eventually(t, func() bool { return len(w.sql(`SELECT gate_id FROM notices WHERE status = 'queued'`)) == len(calls) })
	w.sql(`UPDATE destinations SET free_at = now() + interval '1 second' RETURNING id`) // No sooner than Slack takes another post.
	digest := w.slack.Await("COPS", "4 calls are waiting")
	require.Len(t, digest.Links, len(calls)+1)
	require.Equal(t, "The note went in a digest of 4.", w.attempts(calls[0].ApprovalID, 1)[0].Message)

	for _, call := range calls[1:] {
		w.admin.Approve(call.ApprovalID)
	}
	eventually(t, func() bool {
		return len(w.sql(`SELECT gate_id FROM notices WHERE occasion = 'ended' AND status = 'dropped'`)) == 3
	})
	require.Zero(t, w.slack.Messages("COPS")[1].Updates)
	w.admin.Approve(calls[0].ApprovalID)
	require.Equal(t, digest.TS, w.slack.Await("COPS", "None of them still is").TS)
}
