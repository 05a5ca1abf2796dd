package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

const workflowsAPI = "/temporal/api/v1/namespaces/holdpoint/workflows"

func workflowPath(approvalID string) string { return "/" + url.PathEscape("gate/"+approvalID) }

// awaitWorkflow waits until a search in Temporal UI finds the gate.
func (s *site) awaitWorkflow(operator driver.Client, approvalID, query string) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		reply, err := operator.Send(s.t.Context(), http.MethodGet, workflowsAPI+"?query="+url.QueryEscape(query), nil)
		require.NoError(t, err)
		require.Contains(t, string(reply.Body), "gate/"+approvalID)
	}, patience, 4*poll, query)
}

// history returns a gate's whole history, followed by each of its payloads decoded.
func (s *site) history(operator driver.Client, approvalID string) string {
	s.t.Helper()
	reply := send(s.t, operator, http.MethodGet, workflowsAPI+workflowPath(approvalID)+"/history", "")
	require.Equal(s.t, http.StatusOK, reply.Status, "%s", reply.Body)
	parts := []string{string(reply.Body)}
	for _, payload := range regexp.MustCompile(`"data":\s*"([^"]*)"`).FindAllStringSubmatch(parts[0], -1) {
		decoded, err := base64.StdEncoding.DecodeString(payload[1])
		require.NoError(s.t, err)
		parts = append(parts, string(decoded))
	}
	return strings.Join(parts, "\n")
}

func TestAnAdminFindsAGateInTemporalUIAndCannotApproveItThere(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve()
	bank, agent := s.newBank()
	pending := hold(t, agent, "bank__pay", payment)
	operator := s.session(admin)

	for name, outsider := range map[string]driver.Client{"nobody": s.client(""), "an agent": agent, "a member": s.session(approver)} {
		for _, path := range []string{"/temporal/", workflowsAPI} {
			status := send(t, outsider, http.MethodGet, path, "").Status
			require.Contains(t, []int{http.StatusSeeOther, http.StatusFound, http.StatusUnauthorized, http.StatusForbidden}, status, "%s at %s", name, path)
		}
	}

	search := func(status string) string {
		return fmt.Sprintf(`HoldpointTool = "bank__pay" AND HoldpointAgent = "support" AND HoldpointStatus = %q`, status)
	}
	s.awaitWorkflow(operator, pending.ApprovalID, search("pending"))
	b := newBrowser(t)
	b.open(s.URL + "/temporal/namespaces/holdpoint/workflows?query=" + url.PathEscape(search("pending")))
	b.signIn(admin, password)
	b.see("gate/" + pending.ApprovalID)

	signal := send(t, operator, http.MethodPost, workflowsAPI+workflowPath(pending.ApprovalID)+"/signal/decision", `{}`)
	require.Equal(t, http.StatusOK, signal.Status, "%s", signal.Body)
	handled := regexp.MustCompile(`(?s)WORKFLOW_EXECUTION_SIGNALED.*WORKFLOW_TASK_COMPLETED`)
	require.Eventually(t, func() bool { return handled.MatchString(s.history(operator, pending.ApprovalID)) }, patience, 4*poll)
	require.Equal(t, "pending", get[driver.Call](t, agent, "/v1/calls/"+pending.ID).Status)
	require.Empty(t, bank.Calls())

	s.approve(agent, pending)
	s.awaitWorkflow(operator, pending.ApprovalID, search("approved")+` AND ExecutionStatus = "Completed"`)
	require.Len(t, bank.Calls(), 1)
	history := s.history(operator, pending.ApprovalID)
	require.Contains(t, history, approver, "the story names who decided")
	require.NotContains(t, history, privateText)
	require.NotContains(t, history, "9007199254740993")
}
