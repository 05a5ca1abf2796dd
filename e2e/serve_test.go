package e2e

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

func TestTheFirstStartPrintsALinkThatSetsUpTheOwnerOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve()
	link, err := s.Await(t.Context(), `(`+regexp.QuoteMeta(s.URL)+`/setup\S+)\n`)
	require.NoError(t, err)

	preview := send(t, s.client(""), http.MethodGet, link, "")
	require.Equal(t, http.StatusOK, preview.Status)
	require.Empty(t, preview.Header.Values("Set-Cookie"))

	b := newBrowser(t)
	b.open(link)
	b.fill(`[type=email]`, admin)
	b.fill(`[type=password]`, password+"\t"+password+"\r")
	b.see("Sign out")
	require.Equal(t, http.StatusOK, send(t, s.session(admin), http.MethodGet, "/temporal/", "").Status, "the owner administers")
	require.NotContains(t, string(send(t, s.client(""), http.MethodGet, link, "").Body), `type="password"`, "the link is used up")

	require.NoError(t, s.Stop())
	require.NoFileExists(t, filepath.Join(s.DataDir(), "postgres", "data", "postmaster.pid"), "PostgreSQL stops with the server")
	s.serve()
	require.NoError(t, s.Stop())
	require.NotContains(t, s.Output(), "/setup")
	require.NotContains(t, s.Output(), "level=ERROR")
}

// refusal runs a server that must fail to start, and returns its one line.
func (s *site) refusal(listen string) string {
	s.t.Helper()
	printed, err := s.Command(s.t.Context(), "serve", "--data-dir", s.DataDir(), "--listen", listen).CombinedOutput()
	require.ErrorAs(s.t, err, new(*exec.ExitError))
	line := strings.TrimSpace(string(printed))
	require.NotContains(s.t, line, "\n")
	return line
}

func TestATakenPortGetsOneLine(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	line := newSite(t).refusal(taken.Addr().String())
	require.Contains(t, line, taken.Addr().String())
	require.Contains(t, line, "--listen")
}

// becomeOrdinary makes the site run as a user who is not root.
func (s *site) becomeOrdinary() {
	s.t.Helper()
	if os.Geteuid() != 0 {
		return
	}
	nobody, err := user.Lookup("nobody")
	require.NoError(s.t, err)
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	require.NoError(s.t, os.Chmod(filepath.Dir(s.Home), 0o755))
	require.NoError(s.t, os.Chown(s.Home, uid, gid))
	s.User = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func TestAnOrdinaryUserRunsOneServerOnADataDirectory(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.becomeOrdinary()
	s.serve()
	_, agent := s.newBank()
	pending := hold(t, agent, "bank__pay", payment)

	line := s.refusal("127.0.0.1:0")
	require.Contains(t, line, s.DataDir())
	require.Contains(t, line, "in use")
	require.Contains(t, s.run("", "gates", "list"), pending.ApprovalID, "the first server is undisturbed")

	s.crash()
	s.approve(agent, pending)
}

func TestOutsideServices(t *testing.T) {
	t.Parallel()
	address := os.Getenv("HOLDPOINT_TEST_TEMPORAL_ADDRESS")
	s := newSite(t, "--database-url", storetest.URL(t), "--temporal-address", address)
	s.serve()
	bank, agent := s.newBank()
	pending := hold(t, agent, "bank__pay", payment)
	s.awaitWorkflow(s.session(admin), pending.ApprovalID, `HoldpointStatus = "pending"`)

	s.crash()
	s.approve(agent, pending)
	require.Len(t, bank.Calls(), 1)
	require.NoDirExists(t, filepath.Join(s.DataDir(), "postgres"))
}
