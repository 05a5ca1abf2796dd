package e2e

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

// deadAddress returns a loopback address of the test's own that hangs up on everyone.
func deadAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// start runs the site's binary with its settings in the environment alone.
func (s *site) start(command string, settings ...string) {
	s.t.Helper()
	cmd := s.Command(context.WithoutCancel(s.t.Context()), command)
	cmd.Env = append(append(cmd.Env, settings...), "HOLDPOINT_DATA_DIR="+s.DataDir())
	var err error
	s.Process, err = driver.Start(cmd)
	require.NoError(s.t, err)
	_, err = s.Await(s.t.Context(), `is (ready|running)`)
	require.NoError(s.t, err)
}

func TestAWorkerRunsWhatAReplicaWithoutTemporalAccepted(t *testing.T) {
	t.Parallel()
	database := storetest.URL(t)
	s := newSite(t, "--database-url", database, "--temporal-address", deadAddress(t))
	s.serve()
	bank, agent := s.newBank()
	pending := hold(t, agent, "bank__pay", payment)
	require.NoError(t, s.session(approver).Approve(t.Context(), pending.ApprovalID))
	require.Regexp(t, `failed +temporal`, s.fails("doctor"))
	require.Empty(t, bank.Calls())

	worker := newSite(t)
	require.Contains(t, worker.fails("worker"), "--database-url")
	worker.start("worker", "HOLDPOINT_DATABASE_URL="+database, "HOLDPOINT_ENCRYPTION_KEY="+s.encryptionKey(),
		"HOLDPOINT_PUBLIC_URL="+s.URL, "HOLDPOINT_TEMPORAL_ADDRESS="+temporalAddress(), "HOLDPOINT_TEMPORAL_NAMESPACE="+newNamespace())
	require.Equal(t, "succeeded", outcome(t, agent, pending.ID).Status)
	require.Len(t, bank.Calls(), 1)

	require.Regexp(t, `ok +temporal`, worker.awaitHealth())
	server, err := datadir.Find(worker.DataDir())
	require.NoError(t, err)
	agent.URL = server.URL
	require.Equal(t, http.StatusOK, send(t, agent, http.MethodGet, "/readyz", "").Status)
	require.Contains(t, string(send(t, agent, http.MethodGet, "/metrics", "").Body), "holdpoint_upstream_seconds_count")
	require.Equal(t, http.StatusNotFound, send(t, agent, http.MethodGet, "/v1/calls/"+pending.ID, "").Status, "a worker has no door")
	require.Contains(t, worker.fails("gates", "list"), "This is a worker")
}

func TestAReplicaWithoutTheKeyLeavesNoKeyBehind(t *testing.T) {
	t.Parallel()
	flags := outsideFlags(t, storetest.URL(t))
	newSite(t, flags...).serve()
	second := newSite(t)
	require.Contains(t, second.fails(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...), "another encryption key")
	require.NoFileExists(t, second.keyFile())
}

// composeDefault is ${NAME:-default}, or a required ${NAME:?message}.
var composeDefault = regexp.MustCompile(`\$\{\w+(?::-([^}]*)|[^}]*)\}`)

// The containers' host names do not exist here, so each is checked against the file and replaced by the test's service.
func TestTheComposeSettingsWorkAsPlainProcesses(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../docker-compose.yml")
	require.NoError(t, err)
	var compose struct {
		Services map[string]struct{ Environment map[string]string }
	}
	require.NoError(t, yaml.Unmarshal([]byte(composeDefault.ReplaceAllString(string(text), "$1")), &compose))
	settings := compose.Services["holdpoint"].Environment

	database, err := url.Parse(settings["HOLDPOINT_DATABASE_URL"])
	require.NoError(t, err)
	user := compose.Services[database.Hostname()].Environment["POSTGRES_USER"]
	require.Equal(t, user, database.User.Username())
	require.Equal(t, "/"+user, database.Path, "the image names its database after its user")
	host, _, _ := strings.Cut(settings["HOLDPOINT_TEMPORAL_ADDRESS"], ":")
	require.Equal(t, "holdpoint", compose.Services[host].Environment["DEFAULT_NAMESPACE"])

	settings["HOLDPOINT_DATABASE_URL"], settings["HOLDPOINT_TEMPORAL_ADDRESS"] = storetest.URL(t), temporalAddress()
	environment := []string{"HOLDPOINT_LISTEN=127.0.0.1:0", "HOLDPOINT_TEMPORAL_NAMESPACE=" + newNamespace()}
	for name, value := range settings {
		environment = append(environment, name+"="+value)
	}
	s := newSite(t)
	s.start("serve", environment...)
	server, err := datadir.Find(s.DataDir())
	require.NoError(t, err)
	s.URL = server.URL
	_, err = s.Await(t.Context(), regexp.QuoteMeta(settings["HOLDPOINT_PUBLIC_URL"]+"/setup"))
	require.NoError(t, err)

	_, agent := s.newBank()
	pending := hold(t, agent, "bank__pay", payment)
	require.Equal(t, settings["HOLDPOINT_PUBLIC_URL"]+"/approvals/"+pending.ApprovalID, pending.ApprovalURL)
	s.approve(agent, pending)
	require.NoDirExists(t, s.DataDir()+"/postgres")
}
