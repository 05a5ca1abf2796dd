package policy_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/policy"
)

// newCall is a member's supervised agent calling billing's refund, an act-tier write, through the server main.
func newCall() *policy.Call {
	return &policy.Call{
		Workspace: &policy.Workspace{},
		User:      &policy.User{ID: "usr_1", Email: "member@example.com", Role: policy.RoleMember},
		Agent:     &policy.Agent{Name: "support"},
		Key:       &policy.Key{ID: "key_1"},
		Server:    &policy.Server{Name: "main", Owner: "server@example.com"},
		Source:    &policy.Source{Name: "billing", Owner: "source@example.com"},
		Tool:      &policy.Tool{Name: "refund", Behaviour: policy.BehaviourWrite, Tier: policy.TierAct},
		Door:      policy.DoorREST,
		Now:       time.Date(2030, time.January, 7, 9, 0, 0, 0, time.UTC),
	}
}

func fromYAML[T any](t testing.TB, text string) (value T) {
	t.Helper()
	var tree any
	require.NoError(t, yaml.Unmarshal([]byte(text), &tree))
	data, err := json.Marshal(tree, json.Deterministic(true))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &value, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true)))
	return value
}

func compile(t testing.TB, text string) *policy.Rules {
	t.Helper()
	rules, err := policy.Compile(fromYAML[[]policy.Rule](t, text))
	require.NoError(t, err)
	return rules
}

// ruled is newCall at full autonomy, with these rules on its source.
func ruled(t testing.TB, rules, arguments string) *policy.Call {
	t.Helper()
	call := newCall()
	call.Agent.Level, call.Source.Rules, call.Arguments = policy.LevelFull, compile(t, rules), jsontext.Value(arguments)
	return call
}

// scene is laid over newCall: first a file's defaults, then the case's own.
type scene struct {
	Call        jsontext.Value
	SourceRules []policy.Rule
	ServerRules []policy.Rule
	Schema      jsontext.Value
}

type policyCase struct {
	scene

	Name string

	// Arguments and Final are JSON as text, so that YAML does not touch their digits.
	Arguments string
	Want      string
	By        string
	Message   string
	Final     string
	Would     string
}

func (s scene) dress(t *testing.T, call *policy.Call) {
	t.Helper()
	var err error
	if s.Call != nil {
		require.NoError(t, json.Unmarshal(s.Call, call, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true)))
	}
	if s.SourceRules != nil {
		call.Source.Rules, err = policy.Compile(s.SourceRules)
		require.NoError(t, err)
	}
	if s.ServerRules != nil {
		call.Server.Rules, err = policy.Compile(s.ServerRules)
		require.NoError(t, err)
	}
	if s.Schema != nil {
		call.Tool.Schema, err = policy.CompileSchema(s.Schema)
		require.NoError(t, err)
	}
}

func outcome(d policy.Decision) string { return string(d.Verdict) + " " + string(d.Reason) }

func TestCases(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, name := range files {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		file := fromYAML[struct {
			Defaults scene
			Cases    []policyCase
		}](t, string(text))
		require.NotEmpty(t, file.Cases)
		for _, c := range file.Cases {
			t.Run(filepath.Base(name)+"/"+c.Name, func(t *testing.T) {
				t.Parallel()
				call := newCall()
				file.Defaults.dress(t, call)
				c.dress(t, call)
				call.Arguments = jsontext.Value(c.Arguments)
				c.check(t, call)
			})
		}
	}
}

func (c policyCase) check(t *testing.T, call *policy.Call) {
	t.Helper()
	got := policy.Evaluate(call, policy.Facts{Trace: true})
	require.Equal(t, c.Want, outcome(got), "%v", got.Trace)
	require.Contains(t, got.Message, c.Message)
	require.Equal(t, got.Verdict == policy.Held, got.Pause != nil)
	require.NotEmpty(t, got.Trace)
	if c.By != "" {
		require.Equal(t, c.By, got.By.String())
	}
	if c.Would != "" {
		require.Equal(t, c.Would, string(got.Unenforced.Verdict)+" "+string(got.Unenforced.Reason))
	}
	if got.Verdict == policy.Deny {
		require.Nil(t, got.Arguments)
	} else {
		require.Equal(t, cmp.Or(c.Final, c.Arguments, "{}"), string(got.Arguments))
	}
	got.Trace = nil
	require.Equal(t, got, policy.Evaluate(call, policy.Facts{}), "a trace changes nothing")
}
