package policytest

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

// statement is one thing that policy promises.
type statement struct {
	Says      string        `json:"says"`
	User      string        `json:"user"`
	Agent     string        `json:"agent"`
	Server    string        `json:"server"`
	Key       account.Reach `json:"key"`
	Tool      string        `json:"tool"`
	Arguments string        `json:"arguments"`

	// Want is the verdict and reason on both doors. Unattended says that over MCP it is the surface rule's denial.
	Want       string `json:"want"`
	Unattended bool   `json:"unattended"`

	Tier    string `json:"tier"`
	By      string `json:"by"`
	Would   string `json:"would"`
	Message string `json:"message"`
	Sent    string `json:"sent"`

	// Shows and Hides are texts that the result does and does not hold.
	Shows string `json:"shows"`
	Hides string `json:"hides"`
}

func TestStatementsHoldOnBothDoors(t *testing.T) {
	t.Parallel()
	names, err := filepath.Glob("testdata/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(name)
			require.NoError(t, err)
			var file struct {
				Configuration string      `json:"configuration"`
				Statements    []statement `json:"statements"`
			}
			require.NoError(t, config.Unmarshal(name, string(text), &file))
			require.NotEmpty(t, file.Statements)
			upstream := newUpstream(t)
			h := servicetest.Start(t, strings.ReplaceAll(file.Configuration, "UPSTREAM", `{url: "`+upstream.URL+`"}`))
			for _, s := range file.Statements {
				for _, door := range []string{"rest", "mcp"} {
					t.Run(s.Says+"/"+door, func(t *testing.T) { s.check(t, h.For(t), upstream, door) })
				}
			}
		})
	}
}

func (s statement) check(t *testing.T, h *servicetest.Holdpoint, upstream *mcptest.Server, door string) {
	t.Helper()
	key := h.Key(cmp.Or(s.User, requester), cmp.Or(s.Agent, "free"), s.Key)
	server, arguments, before := cmp.Or(s.Server, "main"), cmp.Or(s.Arguments, "{}"), len(upstream.Calls())
	var call *gate.Call
	if door == "rest" {
		call = key.Call(server, s.Tool, arguments)
	} else if call = callMCP(t, key, server, s.Tool, arguments); s.Unattended {
		s.Want, s.Message = "deny non_interactive_surface", "on_pause: hold"
	}

	var decisions int
	for _, event := range h.DataDir().Journal("kind=decision") {
		if event.GetKeyId() != key.ID {
			continue
		}
		decisions++
		require.Equal(t, s.Want, event.GetOutcome()+" "+event.GetReason(), event.GetMessage())
		require.Equal(t, []string{door, s.Tool, s.Would}, []string{event.GetChannel(), event.GetSource() + "__" + event.GetTool(), event.GetUnenforced()})
		require.Equal(t, cmp.Or(s.Tier, event.GetTier()), event.GetTier())
		require.Contains(t, event.GetRule(), s.By)
	}
	require.Equal(t, 1, decisions, "each decision is one journal event")

	sent := upstream.Calls()[before:]
	verdict, reason, _ := strings.Cut(s.Want, " ")
	if verdict != "allow" {
		require.Equal(t, map[string]string{"hold": "pending ", "deny": "denied "}[verdict]+reason, ending(call))
		require.Equal(t, verdict == "hold", call.ApprovalID != "")
		require.Contains(t, call.Message, s.Message)
		require.Empty(t, sent)
		return
	}
	require.Contains(t, []store.CallStatus{store.CallSucceeded, store.CallFailed}, call.Status)
	require.Len(t, sent, 1)
	require.Equal(t, cmp.Or(s.Sent, arguments), sent[0].Arguments)
	require.Contains(t, string(call.Result), s.Shows)
	if s.Hides != "" {
		require.NotContains(t, string(call.Result), s.Hides)
	}
}
