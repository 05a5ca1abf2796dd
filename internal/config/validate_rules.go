package config

import (
	"errors"
	"slices"
	"strconv"

	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/policy"
)

// RulesOf returns the place of a document's rules, or nil for a kind that has none.
func RulesOf(doc Doc) *[]policy.Rule {
	switch doc := doc.(type) {
	case *Source:
		return &doc.Rules
	case *Server:
		return &doc.Rules
	}
	return nil
}

// rules compiles a list and lints it against the tools that selects picks from the sources.
func (v *validator) rules(rules []policy.Rule, owner string, sources []string, selects func(source, tool string) bool) {
	if len(rules) == 0 {
		return
	}
	compiled := v.Compiled[v.ref]
	if compiled == nil {
		var err error
		compiled, err = policy.Compile(rules)
		if problems, ok := errors.AsType[policy.Problems](err); ok {
			v.ruleProblems(problems, v.fail)
			return
		}
	}
	known := policy.Known{Workspace: v.Settings().Policy(), Owner: owner, Users: v.users}
	named := sources
	if workflows := v.workflowTools(); len(workflows) > 0 {
		named, known.Sources = append(slices.Clone(sources), flow.Source), []policy.KnownSource{{Name: flow.Source, Tools: workflows}}
	}
	for i, rule := range rules {
		at := child(index("rules", i), "match")
		v.matchesName(child(at, "agent"), rule.Match.Agent, KindAgent, v.names[KindAgent])
		v.matchesName(child(at, "source"), rule.Match.Source, KindSource, named)
	}
	for _, name := range sources {
		doc, exists := v.Docs[KindSource.Ref(name)].(*Source)
		tools, listed := v.Tools[name]
		from := policy.KnownSource{Name: name, Unreachable: !exists || !listed}
		for _, tool := range tools {
			if exists && selects(name, tool.Name) {
				linted := doc.PolicyTool(tool)
				if slices.ContainsFunc(rules, func(rule policy.Rule) bool { return readsArguments(rule, tool.Name) }) {
					// Without a schema the tool's arguments go unchecked here; the catalog flags it.
					linted.Schema, _ = policy.CompileSchema(tool.InputSchema)
				}
				from.Tools = append(from.Tools, linted)
			}
		}
		known.Sources = append(known.Sources, from)
	}
	errs, warnings := policy.Lint(compiled, known)
	v.ruleProblems(errs, v.fail)
	v.ruleProblems(warnings, v.warn)
}

// readsArguments spares compiling the schemas of a large API's tools that no rule looks into.
func readsArguments(rule policy.Rule, tool string) bool {
	return (rule.Match.Tool == "" || policy.Wildcard(rule.Match.Tool, tool)) &&
		(rule.Match.When != "" || slices.ContainsFunc(rule.Actions, func(a policy.Action) bool {
			return len(a.Set)+len(a.Default)+len(a.Require) > 0 || a.Limit != nil || a.Hold != nil && a.Hold.Link != ""
		}))
}

func (v *validator) matchesName(field, pattern string, kind Kind, names []string) {
	if pattern != "" && !slices.ContainsFunc(names, func(name string) bool { return policy.Wildcard(pattern, name) }) {
		v.warn(field, "%s matches no %s here%s", quote(pattern), kind, v.suggest(pattern, names))
	}
}

func (v *validator) ruleProblems(problems policy.Problems, report func(field, format string, args ...any)) {
	for _, problem := range problems {
		report(fieldPath(index("rules", problem.Rule), problem.Field), "%s", problem.Message)
	}
}

// fieldPath appends the steps of a policy.Problem to a path.
func fieldPath(path string, steps []string) string {
	for _, step := range steps {
		if i, err := strconv.Atoi(step); err == nil {
			path = index(path, i)
		} else {
			path = child(path, step)
		}
	}
	return path
}
