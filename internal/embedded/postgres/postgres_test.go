package postgres

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

func start(t *testing.T, dataDir string) *Server {
	t.Helper()
	server, err := Start(t.Context(), dataDir)
	require.NoError(t, err)
	return server
}

func query(t *testing.T, server *Server, sql string) (string, error) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), server.URL)
	if err != nil {
		return "", err
	}
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func requireAnswer(t *testing.T, server *Server, sql, want string) {
	t.Helper()
	got, err := query(t, server, sql)
	require.NoError(t, err)
	require.Equal(t, want, got, sql)
}

func TestPrivateAndDurableUnderADeepClosedDirectory(t *testing.T) {
	t.Parallel()
	closed := t.TempDir()
	require.NoError(t, os.Chmod(closed, 0o700))
	dataDir := filepath.Join(closed, strings.Repeat("deep, with 'quotes' ", 8))
	server := start(t, dataDir)

	requireAnswer(t, server, "SHOW listen_addresses", "")
	requireAnswer(t, server, "SHOW fsync", "on")
	requireAnswer(t, server, "SHOW synchronous_commit", "on")
	for _, dir := range []string{closed, dataDir, server.outsideSocket} {
		info, err := os.Stat(dir)
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o700), info.Mode().Perm(), dir)
	}

	_, err := query(t, server, "SELECT 'a-private-value'::int")
	require.Error(t, err)
	require.NoError(t, server.Stop())
	require.NoDirExists(t, server.outsideSocket)
	log, err := os.ReadFile(server.cluster.log)
	require.NoError(t, err)
	require.Contains(t, string(log), "database system is shut down")
	require.NotContains(t, string(log), "a-private-value")
}

func TestRecovery(t *testing.T) {
	t.Parallel()
	dataDir := filepath.Join(t.TempDir(), "a b")
	home := filepath.Join(dataDir, "postgres")
	const read = "SELECT note FROM kept"

	t.Log("an earlier start was killed during initdb")
	require.NoError(t, os.MkdirAll(filepath.Join(home, draftFolder, "base"), 0o700))
	server := start(t, dataDir)
	requireAnswer(t, server, "CREATE TABLE kept AS SELECT 'here' AS note; "+read, "here")

	t.Log("the postmaster is killed under a running Holdpoint")
	const startedAt = "SELECT pg_postmaster_start_time()"
	before, err := query(t, server, startedAt)
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(home, pidFile))
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(text))[0])
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	require.Eventually(t, func() bool {
		after, err := query(t, server, startedAt)
		return err == nil && after != before
	}, 2*time.Minute, 100*time.Millisecond)
	requireAnswer(t, server, read, "here")
	require.NoError(t, server.Stop())

	t.Log("a postmaster outlived its Holdpoint")
	orphan, err := server.launch(t.Context())
	require.NoError(t, err)
	server = start(t, dataDir)
	<-orphan.exited
	requireAnswer(t, server, read, "here")
	require.NoError(t, server.Stop())

	t.Log("after a reboot, the recorded process id belongs to something else")
	bystander := server.cluster.account.command("/bin/sleep", "600")
	require.NoError(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Process.Kill(); _ = bystander.Wait() })
	require.NoError(t, os.WriteFile(filepath.Join(home, pidFile), []byte(strconv.Itoa(bystander.Process.Pid)+"\n"), 0o600))
	server = start(t, dataDir)
	requireAnswer(t, server, read, "here")
	require.NoError(t, server.Stop())
	exited, err := syscall.Wait4(bystander.Process.Pid, nil, syscall.WNOHANG, nil)
	require.NoError(t, err)
	require.Zero(t, exited, "the bystander must be left alone")

	t.Log("the directory is restored from a copy that lost its owners")
	restored := filepath.Join(t.TempDir(), "restored")
	require.NoError(t, exec.CommandContext(t.Context(), "cp", "-R", dataDir, restored).Run())
	server = start(t, restored)
	requireAnswer(t, server, read, "here")
	require.NoError(t, server.Stop())

	t.Log("a start that fails names its cause on one line")
	_, err = Start(t.Context(), restored, "no_such_setting=1")
	require.ErrorContains(t, err, `unrecognized configuration parameter "no_such_setting"`)
	require.NotContains(t, err.Error(), "\n")
}

func TestAClusterNeedsItsOwnMajorVersion(t *testing.T) {
	t.Parallel()
	_, err := findPrograms(t.Context(), account{}, 99)
	require.ErrorContains(t, err, "version 99 is not installed")
}
