package turns_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/sashabaranov/go-openai"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/turns/modeltest"
)

func TestAModelThatMisbehaves(t *testing.T) {
	t.Parallel()
	look := []string{`shop__look {"n":1}`}
	for name, c := range map[string]struct {
		script      []modeltest.Reply
		text, code  string
		asked, sent int
	}{
		"is rate limited once":    {script: []modeltest.Reply{{Status: http.StatusTooManyRequests}}, text: "^Heard: private words$", asked: 2},
		"stays rate limited":      {script: slices.Repeat([]modeltest.Reply{{Status: http.StatusTooManyRequests}}, 4), code: "model_failed", asked: 4},
		"refuses the key":         {script: []modeltest.Reply{{Status: http.StatusUnauthorized}}, code: "model_failed", asked: 1},
		"breaks off":              {script: []modeltest.Reply{{Text: "One moment", Calls: look, BreakOff: true}}, text: `^One .*\[…\]Heard: private words$`, asked: 2},
		"runs out of room":        {script: []modeltest.Reply{{Calls: look, Finish: openai.FinishReasonLength}}, code: "reply_cut", asked: 1},
		"writes broken arguments": {script: []modeltest.Reply{{Calls: []string{`shop__look {"n":`}}}, text: `"denied".*"invalid_arguments"`, asked: 2},
		"writes a key twice":      {script: []modeltest.Reply{{Calls: []string{`shop__look {"n":1,"n":2}`}}}, text: `"invalid_arguments"`, asked: 2},
		"invents a tool":          {script: []modeltest.Reply{{Calls: []string{"shop__\x00 {}", " {}"}}}, text: `"tool_not_found".*"tool_not_found"`, asked: 2},
		"gives no arguments":      {script: []modeltest.Reply{{Calls: []string{"shop__look"}}}, text: `^Heard: {}$`, asked: 2, sent: 1},
		"never stops":             {script: slices.Repeat([]modeltest.Reply{{Calls: look}}, 5), code: "step_limit", asked: 3, sent: 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.model.Script(c.script...)
			run := w.say("t", "private words")
			require.Equal(t, c.code, run.errorCode)
			require.Regexp(t, c.text, run.text)
			require.Len(t, w.model.Requests(), c.asked)
			require.Len(t, w.sent(), c.sent)
			if c.code != "" {
				require.NotContains(t, run.body, "private words")
			}
			w.model.Script(modeltest.Reply{Text: "The thread is still usable."})
			require.NotEqual(t, "model_failed", w.say("t", "again").errorCode)
		})
	}
}

func TestAFrozenAgentAsksNoModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Apply(`agents: [{name: support, server: main, frozen: true, model: ` + w.model.Config + `}]`)
	require.Equal(t, "frozen", w.say("t", "hello").errorCode)
	require.Empty(t, w.model.Requests())
}

func TestAnAgentsModelIsCheckedAndItsKeyIsNeverShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, bad := range []string{`server: absent`, `max_steps: 101`, `model: {url: "ftp://models.example.com", name: m}`, `model: {url: "` + w.model.URL + `"}`} {
		_, err := w.Manage.Apply(t.Context(), identity.DataDir(w.Workspace), config.Input{Name: "bad.yaml", Text: `agents: [{name: bad, ` + bad + `}]`}, true)
		require.Equal(t, fault.Invalid, fault.KindOf(err), bad)
	}
	shown := w.DataDir().Get("/v1/agents/support").Want(http.StatusOK).Body
	require.Contains(t, shown, "api_key")
	require.NotContains(t, shown+w.DataDir().Get("/v1/journal").Body, modeltest.Key)
}
