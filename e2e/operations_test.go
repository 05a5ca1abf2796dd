package e2e

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

// outsideFlags name a schema and a Temporal namespace of the test's own. They start faster than private ones.
func outsideFlags(t *testing.T, database string) []string {
	t.Helper()
	return []string{"--database-url", database, "--temporal-address", temporalAddress(), "--temporal-namespace", newNamespace()}
}

func temporalAddress() string { return os.Getenv("HOLDPOINT_TEST_TEMPORAL_ADDRESS") }
func newNamespace() string    { return "e2e-" + rand.Text() }

func (s *site) keyFile() string { return filepath.Join(s.DataDir(), "encryption.key") }

func (s *site) encryptionKey() string {
	s.t.Helper()
	key, err := os.ReadFile(s.keyFile())
	require.NoError(s.t, err)
	return string(key)
}

// fails runs a command that must fail, and returns what it printed.
func (s *site) fails(args ...string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	_, err := s.Run(ctx, "", args...)
	require.ErrorContains(s.t, err, "exit status 1")
	return err.Error()
}

// awaitHealth waits until doctor has no complaint, and returns its report.
func (s *site) awaitHealth() (report string) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		var err error
		report, err = s.Run(s.t.Context(), "", "doctor")
		require.NoError(t, err)
	}, patience, 10*poll)
	return report
}

func TestSIGTERMLetsARunningCallFinish(t *testing.T) {
	t.Parallel()
	s := newSite(t, outsideFlags(t, storetest.URL(t))...)
	s.serve()
	release := make(chan struct{})
	bank, agent := s.newBank(mcptest.Tool{Name: "pay_slowly", Handle: func(ctx context.Context, call *mcptest.Call) string {
		select {
		case <-release:
		case <-ctx.Done():
		}
		return mcptest.Echo(ctx, call)
	}})
	pending := hold(t, agent, "bank__pay_slowly", payment)
	require.NoError(t, s.session(approver).Approve(t.Context(), pending.ApprovalID))
	require.Eventually(t, func() bool { return len(bank.Calls()) == 1 }, patience, poll)

	require.NoError(t, s.Signal(syscall.SIGTERM))
	require.Eventually(t, func() bool {
		_, err := agent.Send(t.Context(), http.MethodGet, "/readyz", nil)
		return err != nil
	}, patience, poll, "it takes no new request")
	close(release)
	require.NoError(t, s.Wait())

	s.serve()
	call := get[driver.Call](t, agent, "/v1/calls/"+pending.ID)
	require.Equal(t, "succeeded", call.Status)
	require.Contains(t, string(call.Result), privateText)
	require.Len(t, bank.Calls(), 1)
}

func TestARestoredBackupStartsFrozenAndAnAdminSettlesWhatWasOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve()
	bank, agent := s.newBank()
	pending := hold(t, agent, "bank__pay", payment)
	backup := filepath.Join(t.TempDir(), "holdpoint.zip")
	s.run("", "backup", backup)
	s.approve(agent, pending)
	require.NoError(t, s.Stop())

	restored := newSite(t)
	require.Contains(t, restored.fails("restore", backup), "encryption key")
	restored.run("", "restore", backup, "--encryption-key", s.encryptionKey())
	require.Contains(t, restored.fails("restore", backup), "already holds")
	restored.serve()
	agent.URL = restored.URL
	restored.requireRecovered(agent, pending)

	require.Contains(t, restored.run("", "unknown", "list"), pending.ID)
	restored.run("", "unknown", "record", pending.ID, "succeeded", "--note", "It is in the ledger.")
	settled := get[driver.Call](t, agent, "/v1/calls/"+pending.ID)
	require.Equal(t, "succeeded", settled.Status)
	require.Equal(t, "It is in the ledger.", settled.Note)
	require.NotContains(t, restored.run("", "unknown", "list"), pending.ID)
	require.Len(t, bank.Calls(), 1, "the payment is not sent again")

	restored.run("", "unfreeze")
	restored.approve(agent, hold(t, agent, "bank__pay", payment))
	require.Contains(t, restored.run("", "journal", "verify"), "intact")
}

// requireRecovered checks that a call which was open is unknown, and that nothing new runs.
func (s *site) requireRecovered(agent driver.Client, open driver.Call) {
	s.t.Helper()
	require.Equal(s.t, "unknown", get[driver.Call](s.t, agent, "/v1/calls/"+open.ID).Status)
	require.Error(s.t, s.session(approver).Approve(s.t.Context(), open.ApprovalID))
	refused, err := driver.Fetch[driver.Call](s.t.Context(), agent, http.MethodPost, "/v1/calls", driver.CallBody("bank__pay", `{}`), http.StatusForbidden)
	require.NoError(s.t, err)
	require.Equal(s.t, "frozen", refused.Reason)
}

func TestRecoverWaitsForEveryReplicaToStop(t *testing.T) {
	t.Parallel()
	database := storetest.URL(t)
	s := newSite(t, outsideFlags(t, database)...)
	s.serve()
	bank, agent := s.newBank()
	pending := hold(t, agent, "bank__pay", payment)

	elsewhere, command := newSite(t), []string{"recover", "--database-url", database, "--encryption-key", s.encryptionKey()}
	require.Contains(t, elsewhere.fails(command...), "stop every replica")
	require.NoError(t, s.Stop())
	elsewhere.run("", command...)
	s.serve()
	s.requireRecovered(agent, pending)
	require.Empty(t, bank.Calls())
}

func TestAfterRotationOnlyTheNewKeyStartsTheServer(t *testing.T) {
	t.Parallel()
	database := storetest.URL(t)
	s := newSite(t, outsideFlags(t, database)...)
	s.serve()
	_, agent := s.newBank()
	pending := hold(t, agent, "bank__pay", payment)
	require.NoError(t, s.Stop())

	old := s.encryptionKey()
	s.run("", "rotate-encryption-key", "--database-url", database)
	require.NotEqual(t, old, s.encryptionKey())

	serve := slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, s.flags)
	for key, want := range map[string]string{
		old:          "another encryption key",
		"not base64": "not base64",
		base64.StdEncoding.EncodeToString([]byte("short")): "needs 32",
	} {
		require.Contains(t, s.fails(append(serve, "--encryption-key", key)...), want)
	}
	require.Contains(t, newSite(t).fails(serve...), "another encryption key", "a data directory without the key")

	s.serve()
	s.approve(agent, pending)
	require.Contains(t, s.run("", "journal", "verify"), "intact")
}

func TestDoctorAndVerifyExitWithWhatTheyFind(t *testing.T) {
	t.Parallel()
	database := storetest.URL(t)
	s := newSite(t, outsideFlags(t, database)...)
	s.serve()
	_, agent := s.newBank()
	s.approve(agent, hold(t, agent, "bank__pay", payment))
	require.Regexp(t, `ok +source bank`, s.awaitHealth())

	checkpoint := filepath.Join(t.TempDir(), "checkpoint.json")
	require.NoError(t, os.WriteFile(checkpoint, []byte(s.run("", "journal", "checkpoint")), 0o600))
	require.Contains(t, s.run("", "journal", "verify", "--checkpoint", checkpoint), "intact")

	changed := storetest.Strings(t, database, `UPDATE journal SET requester = 'admin@example.com' WHERE kind = 'resolution' RETURNING id`)
	require.Contains(t, s.fails("journal", "verify"), changed[0])

	storetest.Exec(t, database, `TRUNCATE journal, journal_seals`)
	s.run("", "journal", "verify")
	require.Contains(t, s.fails("journal", "verify", "--checkpoint", checkpoint), "checkpoint", "only a checkpoint shows a journal cut off")
}
