package examples_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/turns/modeltest"
)

func TestTheOpenAIAgentWaitsForTheApproval(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t)
	model.Script(modeltest.Reply{Calls: []string{`store__refund {"order":"A-17","amount":250}`}})
	// The second reply names the gate, so it waits until the test knows that.
	scripted := make(chan struct{})
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(model.Requests()) > 0 {
			select {
			case <-scripted:
			case <-t.Context().Done():
				return
			}
		}
		model.ServeHTTP(w, r)
	}))
	t.Cleanup(endpoint.Close)

	s := start(t, []string{"OPENAI_BASE_URL=" + endpoint.URL + "/v1", "OPENAI_API_KEY=" + modeltest.Key, "OPENAI_MODEL=scripted"},
		"node", "openai-agents/refund.ts")
	model.Script(modeltest.Reply{Calls: []string{`approval_status {"approval_id":"` + s.gateID + `","wait_seconds":45}`}})
	close(scripted)
	output, ok := s.decide(`{"decision":"approve","arguments":{"amount":200}}`)
	require.True(t, ok, output)
	require.Regexp(t, `refunded\W+200`, output)

	told := model.Requests()[1].Messages
	require.Contains(t, told[len(told)-1].Content, "/approvals/"+s.gateID)
}
