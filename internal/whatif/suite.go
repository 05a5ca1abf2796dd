package whatif

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

// suite is a file of cases.
type suite struct {
	// Tools says what sources that are not asked would list.
	Tools    []declaredTool `json:"tools,omitempty"`
	Defaults Caller         `json:"defaults,omitzero"`
	Cases    []testCase     `json:"cases"`
}

type declaredTool struct {
	Source      string           `json:"source"`
	Name        string           `json:"name"`
	Behaviour   policy.Behaviour `json:"behaviour,omitempty"`
	InputSchema jsontext.Value   `json:"input_schema,omitzero"`
}

type testCase struct {
	Name string `json:"name,omitempty"`
	Call

	// Approved judges the call as it would be admitted once every hold is approved.
	Approved bool `json:"approved,omitzero"`

	// Result is the structured content that the tool would answer with.
	Result jsontext.Value `json:"result,omitzero"`
	Expect expectation    `json:"expect"`
}

type expectation struct {
	Verdict   policy.Verdict `json:"verdict"`
	Reason    policy.Reason  `json:"reason,omitempty"`
	Rule      string         `json:"rule,omitempty"`
	Deciders  []string       `json:"deciders,omitempty"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Result    jsontext.Value `json:"result,omitzero"`
}

// Outcome is how one case went. It passed when it has no failures.
type Outcome struct {
	Name     string
	Failures []string
	Trace    []policy.Step

	// Assumed says that a rate or a webhook was taken to pass.
	Assumed bool
}

// Tester runs files of cases against one configuration file, with no server and no network.
type Tester struct{ world *config.World }

// NewTester validates a configuration file as apply would. It knows the tools that the file itself gives,
// such as those of an OpenAPI document, and starts or asks no MCP server.
func NewTester(ctx context.Context, in config.Input) (*Tester, error) {
	world, _, err := config.Validate(in)
	if err != nil {
		return nil, err
	}
	for _, doc := range world.Docs {
		src, ok := doc.(*config.Source)
		if !ok || src.MCP != nil {
			continue
		}
		// A built-in whose directory is not on this machine stays unknown, as an MCP server does.
		tools, _ := catalog.Probe(ctx, src.Spec, false)
		for i := range tools {
			world.Tools[src.Name] = append(world.Tools[src.Name], &tools[i])
		}
	}
	parsed, err := config.Parse(in)
	if err != nil {
		return nil, err
	}
	if details := parsed.Errors(world.Validate(world.Refs()...)); len(details) > 0 {
		return nil, config.Invalid(details)
	}
	return &Tester{world: world}, nil
}

// Run runs the cases in a file's text. An error means that the file cannot be used, and that no case ran.
func (t *Tester) Run(name, text string) ([]Outcome, error) {
	var s suite
	if err := config.Unmarshal(name, text, &s); err != nil {
		return nil, err
	}
	m := newModel(&config.World{Docs: t.world.Docs, Tools: maps.Clone(t.world.Tools)}, nil)
	m.guess = true
	if details := s.prepare(m, name); len(details) > 0 {
		return nil, config.Invalid(details)
	}
	outcomes := make([]Outcome, len(s.Cases))
	for i, c := range s.Cases {
		c.Caller = c.or(s.Defaults)
		outcomes[i] = c.run(m)
		outcomes[i].Name = cmp.Or(c.Name, "case "+strconv.Itoa(i+1))
	}
	return outcomes, nil
}

// prepare gives the model the declared tools, and returns what is wrong with the file.
func (s *suite) prepare(m *model, file string) (details []fault.Detail) {
	check := func(ok bool, list string, i int, field, message string) {
		if !ok {
			details = append(details, fault.Detail{File: file, Field: fmt.Sprintf("%s[%d].%s", list, i, field), Message: message})
		}
	}
	for i, tool := range s.Tools {
		_, err := policy.CompileSchema(tool.InputSchema)
		check(err == nil, "tools", i, "input_schema", fmt.Sprint(err))
		check(m.Docs[config.KindSource.Ref(tool.Source)] != nil, "tools", i, "source", "is not a source in the configuration")
		check(tool.Behaviour == "" || tool.Behaviour.Valid(), "tools", i, "behaviour", "must be read, write or delete")
		declared := &source.Tool{Name: tool.Name, Behaviour: tool.Behaviour, InputSchema: tool.InputSchema}
		m.Tools[tool.Source] = append(slices.Clip(m.Tools[tool.Source]), declared)
	}
	for i, c := range s.Cases {
		verdicts := []policy.Verdict{policy.Allow, policy.Held, policy.Deny}
		check(slices.Contains(verdicts, c.Expect.Verdict), "cases", i, "expect.verdict", "must be allow, hold or deny")
		check((c.Result == nil) == (c.Expect.Result == nil), "cases", i, "result", "result and expect.result go together")
	}
	if len(s.Cases) == 0 {
		details = append(details, fault.Detail{File: file, Field: "cases", Message: "there are none"})
	}
	return details
}

// or fills in what the caller leaves out.
func (c Caller) or(defaults Caller) Caller {
	return Caller{
		User: cmp.Or(c.User, defaults.User), Agent: cmp.Or(c.Agent, defaults.Agent), Server: cmp.Or(c.Server, defaults.Server),
		Door: cmp.Or(c.Door, defaults.Door), ThreadID: cmp.Or(c.ThreadID, defaults.ThreadID), Key: cmp.Or(c.Key, defaults.Key),
		WorkflowStep: c.WorkflowStep || defaults.WorkflowStep, At: cmp.Or(c.At, defaults.At),
	}
}

func (c *testCase) run(m *model) Outcome {
	in, err := m.input(c.Call)
	if err != nil {
		return Outcome{Failures: []string{err.Error()}}
	}
	d := policy.Evaluate(in, policy.Facts{Offline: true, Trace: true, PassHolds: c.Approved})
	outcome := Outcome{Trace: d.Trace, Assumed: len(d.Assumed) > 0}
	expect := func(field, want, got string) {
		if want != "" && want != got {
			outcome.Failures = append(outcome.Failures, fmt.Sprintf("%s: expected %s, got %s", field, want, cmp.Or(got, "none")))
		}
	}
	var deciders []string
	if d.Pause != nil {
		deciders = m.deciders(in, d.Pause)
	}
	expect("verdict", string(c.Expect.Verdict), string(d.Verdict))
	expect("reason", string(c.Expect.Reason), string(d.Reason))
	expect("rule", c.Expect.Rule, cmp.Or(d.By.Rule, d.By.List))
	expect("deciders", emails(c.Expect.Deciders), emails(deciders))
	expect("arguments", canonical(c.Expect.Arguments), canonical(d.Arguments))
	if c.Result != nil {
		expect("result", canonical(c.Expect.Result), shaped(&d, c.Result))
	}
	return outcome
}

func emails(list []string) string {
	lower := strings.Fields(strings.ToLower(strings.Join(list, " ")))
	slices.Sort(lower)
	return strings.Join(lower, ", ")
}

// canonical spells a value so that equal ones compare equal. No value is empty.
func canonical(value jsontext.Value) string {
	if sorted, err := policy.Canonical(value); err == nil && len(value) > 0 {
		return string(sorted)
	}
	return string(value)
}

// shaped returns the structured content that the caller would get.
func shaped(d *policy.Decision, content jsontext.Value) string {
	if d.Verdict != policy.Allow {
		return ""
	}
	var got struct {
		Content jsontext.Value `json:"structuredContent"`
	}
	result, err := d.Shape.Apply(slices.Concat([]byte(`{"structuredContent":`), content, []byte(`}`)))
	if err != nil || json.Unmarshal(result, &got) != nil {
		return ""
	}
	return canonical(got.Content)
}
