package admin

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/whatif"
	"github.com/holdpoint/holdpoint/policy"
)

var (
	// trialFields are the names of the fields of the call to try.
	trialFields = []string{"try-tool", "try-arguments", "try-agent", "try-user", "try-door"}

	doors = []ui.Option{{Value: string(policy.DoorMCP), Label: "MCP"}, {Value: string(policy.DoorREST), Label: "HTTP"}}

	errTrialTool      = fault.New(fault.Invalid, "invalid", "Name the tool of the call to try.")
	errTrialArguments = fault.New(fault.Invalid, "invalid", `The arguments of the call to try must be a JSON object, such as {"amount": 250}.`)
)

func (e *ruleEditor) candidate() whatif.Candidate {
	return whatif.Candidate{Draft: &whatif.Draft{Kind: e.ref.Kind, Name: e.ref.Name, Rules: e.draft}}
}

// try asks what the draft would do to a call. Nothing is sent.
func (e *ruleEditor) try() (err error) {
	call := whatif.Call{
		Caller: whatif.Caller{User: e.form.Get("try-user"), Agent: e.form.Get("try-agent"), Door: policy.Door(e.form.Get("try-door"))},
		Tool:   strings.TrimSpace(e.form.Get("try-tool")), Arguments: jsontext.Value(cmp.Or(strings.TrimSpace(e.form.Get("try-arguments")), "{}")),
	}
	switch {
	case call.Tool == "":
		return errTrialTool
	case !call.Arguments.IsValid(jsontext.AllowDuplicateNames(true)):
		return errTrialArguments
	case e.ref.Kind == config.KindSource:
		call.Tool = e.ref.Name + snapshot.Separator + call.Tool
	}
	if e.explained, err = e.WhatIf.Explain(e.ctx, e.person, whatif.Question{Call: call, Candidate: e.candidate()}); err == nil {
		e.focus = "explained"
	}
	return err
}

func (e *ruleEditor) replay() error {
	report, err := e.WhatIf.Replay(e.ctx, e.person, whatif.Replay{Candidate: e.candidate()})
	if err == nil {
		e.replayed, e.focus = report, "replayed"
	}
	return err
}

// toolNames returns the tools that the rules cover, as a call names them or else by their real names.
func (e *ruleEditor) toolNames(asCalled bool) []string {
	names := map[string]bool{}
	if source := e.workspace.Sources[e.ref.Name]; e.ref.Kind == config.KindSource && source != nil {
		for _, tool := range source.Tools {
			names[tool.Def.Name] = true
		}
		return slices.Sorted(maps.Keys(names))
	}
	for _, tool := range e.served(e.ref.Name) {
		if asCalled {
			names[tool.Name] = true
		} else {
			names[tool.Def.Name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func (e *ruleEditor) trialField(name, label string) ui.Field {
	return ui.Field{Name: name, Label: label, Value: e.form.Get(name)}
}
