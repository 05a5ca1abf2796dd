package turns_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/id"
)

// Each round trip is one allowed call from one client, from the request to the end of the turn.
func BenchmarkRoundTrip(b *testing.B) {
	w := newWorld(b)
	const look = `{"tool":"shop__look","arguments":{"n":1}}`
	w.say("warm", "hello")
	b.Run("AG-UI", func(b *testing.B) {
		for b.Loop() {
			run := readRun(b, w.plain.Post("/agui/plain", `{"threadId":"t","runId":"r",`+userSays(id.New("msg"), look)+`}`).Body)
			require.Equal(b, []string{`{"n":1}`}, run.results)
		}
	})
	b.Run("A2A", func(b *testing.B) {
		for b.Loop() {
			require.Equal(b, "TASK_STATE_COMPLETED", w.send(w.plain, "", look).Status.State)
		}
	})
	b.Run("AG-UI with a model", func(b *testing.B) {
		for b.Loop() {
			require.Equal(b, `Heard: {"n":1}`, w.say(id.New("thread"), `call shop__look {"n":1}`).text)
		}
	})
}
