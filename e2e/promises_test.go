package e2e

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
)

const (
	upstreamSecret = "a-credential-for-the-bank"
	payment        = `{"memo":"` + privateText + `","id":9007199254740993,"price":10.10}`
)

const bankConfiguration = `
sources:
  - name: bank
    mcp: {url: %q, headers: {Authorization: "Bearer ` + upstreamSecret + `"}}
    rules:
      - {name: payments, match: {tool: "*"}, actions: [{hold: {approvers: ["group:finance"]}}]}
servers:
  - {name: main, sources: [bank]}
`

// newBank puts a started site in front of an upstream that counts its calls, and returns the agent's client.
func (s *site) newBank(tools ...mcptest.Tool) (*mcptest.Server, driver.Client) {
	s.t.Helper()
	bank := mcptest.New(s.t, append(tools, mcptest.Tool{Name: "pay"})...)
	return bank, s.client(s.configure(bankConfiguration, bank.URL))
}

// approve approves a payment and checks that its result reaches the agent digit for digit.
func (s *site) approve(agent driver.Client, pending driver.Call) {
	s.t.Helper()
	require.NoError(s.t, s.session(approver).Approve(s.t.Context(), pending.ApprovalID))
	call := outcome(s.t, agent, pending.ID)
	require.Equal(s.t, "succeeded", call.Status, call.Reason)
	require.Contains(s.t, string(call.Result), "9007199254740993")
	require.Contains(s.t, string(call.Result), "10.10")
}

func TestACallSentJustBeforeACrashIsUnknownAndNeverSentAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve()
	bank, agent := s.newBank(mcptest.Tool{Name: "pay_slowly", Handle: func(ctx context.Context, _ *mcptest.Call) string {
		<-ctx.Done()
		return mcptest.Text("paid, too late to say so")
	}})
	pending := hold(t, agent, "bank__pay_slowly", payment)
	require.NoError(t, s.session(approver).Approve(t.Context(), pending.ApprovalID))
	require.Eventually(t, func() bool { return len(bank.Calls()) == 1 }, patience, poll)

	s.crash()
	require.Equal(t, "unknown", outcome(t, agent, pending.ID).Status)
	s.awaitWorkflow(s.session(admin), pending.ApprovalID, `ExecutionStatus = "Completed"`)
	require.Len(t, bank.Calls(), 1)
}

func TestAnAgentCannotApproveAndValuesStayHome(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve()
	bank, agent := s.newBank()
	pending := hold(t, agent, "bank__pay", payment)

	refused := []int{http.StatusUnauthorized, http.StatusForbidden}
	gate := "/v1/gates/" + pending.ApprovalID
	for _, path := range []string{"/v1/gates/pending", gate, "/v1/journal"} {
		require.Contains(t, refused, send(t, agent, http.MethodGet, path, "").Status, path)
	}
	require.Contains(t, refused, send(t, agent, http.MethodPost, gate+"/decision", `{"decision":"approve"}`).Status)
	_, err := s.Run(t.Context(), "", "gates", "approve", pending.ApprovalID)
	require.Error(t, err, "the data directory grants no decision")
	otherAgent := s.client(s.newKey())
	for _, path := range []string{"/v1/calls/" + pending.ID, "/v1/approvals/" + pending.ApprovalID} {
		require.Equal(t, http.StatusNotFound, send(t, otherAgent, http.MethodGet, path, "").Status, path)
	}
	require.Empty(t, bank.Calls())

	s.approve(agent, pending)
	require.Len(t, bank.Calls(), 1)

	require.NotContains(t, string(send(t, s.session(admin), http.MethodGet, "/metrics", "").Body), privateText)
	require.NoError(t, s.Stop())
	require.NotContains(t, s.Output(), privateText)
	require.NotEmpty(t, s.filesHolding(pending.ID), "the search can find what is stored in the clear")
	key := agent.Header.Get("Authorization")[len("Bearer "):]
	require.Empty(t, s.filesHolding(privateText, upstreamSecret, password, key))
}

// filesHolding searches the whole data directory, PostgreSQL's write-ahead log included.
func (s *site) filesHolding(texts ...string) (found []string) {
	s.t.Helper()
	require.NoError(s.t, filepath.WalkDir(s.DataDir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil // PostgreSQL has just removed it.
		}
		for _, text := range texts {
			if bytes.Contains(content, []byte(text)) {
				found = append(found, path+" holds "+text)
			}
		}
		return err
	}))
	return found
}
