package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/notify/slackfake"
	"github.com/holdpoint/holdpoint/internal/npmtest"
)

const channel = "C0APPROVALS"

const filesConfiguration = `
sources:
  - name: files
    mcp: {command: [node, %q, %q]}
    target: {webhook: %q}
    rules:
      - name: writes need finance
        match: {tool: write_file}
        actions:
          - hold: {approvers: ["group:finance"]}
servers:
  - {name: main, sources: [files], on_pause: hold}
`

// fileServer is Holdpoint in front of the official filesystem server, telling Slack of each hold.
type fileServer struct {
	*site
	slack *slackfake.Server
	key   string
	file  string
}

func newFileServer(t *testing.T) *fileServer {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	f := &fileServer{slack: slackfake.New(t), site: newSite(t), file: filepath.Join(root, "private-name.txt")}
	f.serve()
	f.key = f.configure(filesConfiguration, npmtest.Bin(t, "mcp-server-filesystem"), root, f.slack.Webhook(channel))
	return f
}

func (f *fileServer) writeArguments() string {
	return fmt.Sprintf(`{"path":%q,"content":%q}`, f.file, privateText)
}

// decideAfterACrash takes a pending call from its Slack note, through a kill
// of the server, to a decision in the browser.
func (f *fileServer) decideAfterACrash(approvalID, button, note string) {
	t := f.t
	t.Helper()
	require.NoFileExists(t, f.file)
	f.slack.Await(channel, "write_file")
	message := f.slack.Received()
	require.NotContains(t, message, privateText)
	require.NotContains(t, message, filepath.Base(f.file))
	link := regexp.MustCompile(regexp.QuoteMeta(f.URL) + `/[\w/]*` + approvalID).FindString(message)
	require.NotEmpty(t, link, message)

	before := get[driver.Call](t, f.client(f.key), "/v1/approvals/"+approvalID)
	require.Equal(t, "pending", before.Status)
	require.Empty(t, send(t, f.client(""), http.MethodGet, link, "").Header.Values("Set-Cookie"), "a link preview signs nobody in")
	require.NotContains(t, f.Output(), privateText)

	f.crash()
	require.Equal(t, before, get[driver.Call](t, f.client(f.key), "/v1/approvals/"+approvalID), "the same call, with its first deadline")
	require.Contains(t, f.run("", "gates", "list"), approvalID)
	require.NoFileExists(t, f.file)

	b := newBrowser(t)
	b.open(link)
	b.signIn(approver, password)
	b.see(privateText)
	b.decide(button, note)
	outcome(t, f.client(f.key), before.ID)

	require.Equal(t, []string{approver}, f.deciders(approvalID))
	require.NotContains(t, f.Output(), privateText)
}

// deciders returns whom the journal names as having decided a gate.
func (s *site) deciders(approvalID string) (names []string) {
	s.t.Helper()
	journal := get[struct {
		Items []struct {
			ApprovalID string `json:"approval_id"`
			Resolution *struct {
				DecidedBy string `json:"decided_by"`
			} `json:"resolution"`
		} `json:"items"`
	}](s.t, s.session(admin), "/v1/journal")
	for _, event := range journal.Items {
		if event.ApprovalID == approvalID && event.Resolution != nil {
			names = append(names, event.Resolution.DecidedBy)
		}
	}
	return names
}

// holdOverMCP calls write_file with the official client, which must accept the pending reply.
func (f *fileServer) holdOverMCP() (approvalID string) {
	f.t.Helper()
	pending := mcpCall(f.t, f.URL+"/mcp/main", f.key, "files__write_file", f.writeArguments())
	require.False(f.t, pending.isError, pending.text)
	require.Contains(f.t, pending.text, "approval_status")
	link := regexp.MustCompile(regexp.QuoteMeta(f.URL) + `/[\w/]+`).FindString(pending.text)
	require.NotEmpty(f.t, link, pending.text)
	return path.Base(link)
}

func (f *fileServer) statusOverMCP(approvalID string) toolResult {
	f.t.Helper()
	return mcpCall(f.t, f.URL+"/mcp/main", f.key, "approval_status", fmt.Sprintf(`{"approval_id":%q}`, approvalID))
}

func (f *fileServer) requireWritten() {
	f.t.Helper()
	content, err := os.ReadFile(f.file)
	require.NoError(f.t, err)
	require.Equal(f.t, privateText, string(content))
}

func TestAnMCPCallIsApprovedInTheBrowserAfterACrash(t *testing.T) {
	t.Parallel()
	f := newFileServer(t)
	approvalID := f.holdOverMCP()
	f.decideAfterACrash(approvalID, "Approve", "Looks right")

	f.requireWritten()
	result := f.statusOverMCP(approvalID)
	require.False(t, result.isError, result.text)
	require.Contains(t, result.text, "Successfully wrote to "+f.file)
}

func TestAnMCPCallIsDeniedInTheBrowserAfterACrash(t *testing.T) {
	t.Parallel()
	f := newFileServer(t)
	approvalID := f.holdOverMCP()
	f.decideAfterACrash(approvalID, "Deny", "Not before the audit")

	result := f.statusOverMCP(approvalID)
	require.True(t, result.isError, result.text)
	require.Contains(t, result.text, "Not before the audit")
	require.NoFileExists(t, f.file)
}

func TestACallFromCurlIsApprovedInTheBrowserAfterACrash(t *testing.T) {
	t.Parallel()
	f := newFileServer(t)
	post := []string{f.URL + "/v1/calls", "--header", "Idempotency-Key: report", "--json", driver.CallBody("files__write_file", f.writeArguments())}
	status, pending := curl(t, f.key, post...)
	require.Equal(t, http.StatusAccepted, status)
	require.Equal(t, "pending", pending.Status)
	f.decideAfterACrash(pending.ApprovalID, "Approve", "Looks right")

	f.requireWritten()
	status, call := curl(t, f.key, f.URL+"/v1/calls/"+pending.ID)
	require.Equal(t, http.StatusOK, status)
	require.Equal(t, "succeeded", call.Status)
	require.Contains(t, string(call.Result), "Successfully wrote to "+f.file)

	require.NoError(t, os.Remove(f.file))
	f.crash()
	status, repeat := curl(t, f.key, post...)
	require.Equal(t, http.StatusOK, status)
	require.Equal(t, call.Result, repeat.Result, "the stored result outlives a crash")
	require.NoFileExists(t, f.file, "and the tool is not run again")
}
