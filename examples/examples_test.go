// Package examples_test runs each example, as it is, against a real Holdpoint.
package examples_test

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin          = "admin@example.com"
	callbackSecret = "whsec_YSBzZWNyZXQgZm9yIHRoZSBleGFtcGxlcycgdGVzdHM="
)

// shop is a Holdpoint with shop.yaml, and one example that has made its call and waits.
type shop struct {
	t        *testing.T
	person   *servicetest.Client
	callback string
	gateID   string
	output   strings.Builder
	exited   chan error
}

func start(t *testing.T, env []string, command ...string) *shop {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	configuration, err := os.ReadFile("shop.yaml")
	require.NoError(t, err)
	h := servicetest.Start(t, strings.NewReplacer("127.0.0.1:8787", address, "${CALLBACK_SECRET}", callbackSecret).Replace(string(configuration))+
		"users: [{email: "+admin+", role: owner}]")
	s := &shop{t: t, person: h.Session(admin), callback: "http://" + address, exited: make(chan error, 1)}

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	example := exec.CommandContext(ctx, command[0], command[1:]...)
	example.Env = append(slices.Clone(env), "PATH="+os.Getenv("PATH"), "HOME="+os.Getenv("HOME"), "HOLDPOINT_URL="+h.URL,
		"HOLDPOINT_KEY="+h.Key(admin, "shop-assistant").Secret, "CALLBACK_PORT="+port, "CALLBACK_SECRET="+callbackSecret)
	example.Stdout, example.Stderr = &s.output, &s.output
	require.NoError(t, listener.Close())
	require.NoError(t, example.Start())
	go func() { s.exited <- example.Wait() }()

	for len(s.person.Pending()) == 0 {
		select {
		case err := <-s.exited:
			t.Fatalf("the example ended before its call was held (`make test` installs what it needs): %v\n%s", err, &s.output)
		case <-time.After(50 * time.Millisecond):
		}
	}
	s.gateID = s.person.Pending()[0].ID
	return s
}

// decide answers the gate, and returns what the example printed and whether it exited with 0.
func (s *shop) decide(decision string) (string, bool) {
	s.t.Helper()
	s.person.Decide(s.gateID, decision).Want(http.StatusOK)
	err := <-s.exited
	return s.output.String(), err == nil
}

func TestEachExampleReportsAnApprovalAndARefusal(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{
		"curl": {"curl/refund.sh"}, "python": {"python3", "python/refund.py"}, "langgraph": {"node", "langgraph/refund.ts"},
	} {
		t.Run(name+" approved", func(t *testing.T) {
			t.Parallel()
			s := start(t, nil, command...)
			output, ok := s.decide(`{"decision":"approve","arguments":{"amount":200}}`)
			require.True(t, ok, output)
			require.Contains(t, output, "/approvals/"+s.gateID+"\n"+`succeeded: {"order":"A-17","refunded":200}`)
		})
		t.Run(name+" refused", func(t *testing.T) {
			t.Parallel()
			output, ok := start(t, nil, command...).decide(`{"decision":"deny","note":"It was delivered."}`)
			require.False(t, ok, output)
			require.Contains(t, output, "denied: It was delivered.")
		})
	}
}

func TestTheGraphTurnsAwayACallbackWithoutItsSignature(t *testing.T) {
	t.Parallel()
	s := start(t, nil, "node", "langgraph/refund.ts")
	resp, err := http.Post(s.callback, "application/json", strings.NewReader(`{"type":"call.ended","data":{"thread_id":"any"}}`))
	require.NoError(t, err)
	defer resp.Body.Close()
	require.Equal(t, http.StatusBadRequest, resp.StatusCode)
	output, ok := s.decide(`{"decision":"approve"}`)
	require.True(t, ok, output)
}
