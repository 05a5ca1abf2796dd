package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Known is what a list of rules is checked against.
type Known struct {
	Workspace *Workspace

	// Owner is the owner of the source or server that the list is kept on.
	Owner string

	// Users are all of the workspace's users. Nil skips the checks that need them.
	Users []*User

	// Sources are those whose tools the list covers: the source itself, or all of a server's.
	Sources []KnownSource
}

// KnownSource is a source with its tools. Unreachable says that they could not be listed.
type KnownSource struct {
	Name        string
	Tools       []*Tool
	Unreachable bool
}

type linter struct {
	Known

	errs, warnings reporter

	// closed holds, for each tool, the first rule that denies every call to it.
	closed map[*Tool]*rule

	// held holds, for each tool, the rules so far that can hold a call to it.
	held map[*Tool][]*rule
}

// Lint finds what is valid but almost surely a mistake. A hold or deny that matches no tool is an error, unless it is
// optional or a source that it may be meant for is unreachable. The rest are warnings: another rule that matches no
// tool, a rule or action that is never reached, a refusal below a hold, an argument that a tool lacks, and a hold that
// too few can decide.
func Lint(rules *Rules, known Known) (errs, warnings Problems) {
	if rules == nil {
		return nil, nil
	}
	l := linter{Known: known, closed: map[*Tool]*rule{}, held: map[*Tool][]*rule{}}
	for i, r := range rules.all {
		l.errs.rule, l.warnings.rule = i, i
		tools, complete := l.matching(r)
		if len(tools) == 0 && complete {
			l.unmatched(r)
		}
		l.reach(r, tools, complete)
		l.order(r, tools)
		l.arguments(r, tools)
		l.partlyLacking(r, tools)
		for j, a := range r.actions {
			if a.verb == verbHold {
				l.warnings.deciders(*a.Hold, known, field{"actions"}.at(j).in("hold"))
			}
		}
	}
	return l.errs.problems, l.warnings.problems
}

// Lint warns of unknown approvers, and of too few to decide, in a hold outside a rule. Fields start at the hold.
func (h Hold) Lint(known Known) Problems {
	var r reporter
	r.deciders(h, known, nil)
	return r.problems
}

// matching returns the tools that a rule covers, and whether every source that it may cover is known.
func (l *linter) matching(r *rule) (tools []*Tool, complete bool) {
	complete = true
	for _, source := range l.Sources {
		if r.Match.Source != "" && !Wildcard(r.Match.Source, source.Name) {
			continue
		}
		complete = complete && !source.Unreachable
		for _, tool := range source.Tools {
			if r.Match.covers(keyOf(source.Name, tool)) {
				tools = append(tools, tool)
			}
		}
	}
	return tools, complete
}

func (l *linter) unmatched(r *rule) {
	guards := slices.ContainsFunc(r.actions, func(a action) bool { return (a.verb == verbHold || a.verb == verbDeny) && !a.Optional })
	named := r.Match.Tool != "" && r.Match.Tool != "*"
	switch {
	case r.Optional || (!guards && slices.ContainsFunc(r.actions, func(a action) bool { return a.Optional })):
	case named && guards && l.hasTool(r.Match.Tool):
		l.errs.report(field{"match"}, "the tool %q exists, but the rest of this match rules it out, so the rule would guard nothing", r.Match.Tool)
	case named && guards:
		l.errs.report(field{"match", "tool"}, "%q matches no tool, so this rule would guard nothing%s; add optional: true to keep it",
			r.Match.Tool, l.suggestion(r.Match.Tool))
	case named:
		l.warnings.report(field{"match", "tool"}, "%q matches no tool%s", r.Match.Tool, l.suggestion(r.Match.Tool))
	case r.Match.Source != "" || r.Match.Path != "":
		l.warnings.report(field{"match"}, "this rule matches no tool")
	}
}

func (l *linter) hasTool(pattern string) bool {
	return slices.ContainsFunc(l.Sources, func(source KnownSource) bool {
		return slices.ContainsFunc(source.Tools, func(tool *Tool) bool { return Wildcard(pattern, tool.Name) })
	})
}

func (l *linter) suggestion(name string) string {
	nearest, least := "", len(name)/3+2
	for _, source := range l.Sources {
		if bare, found := strings.CutPrefix(name, source.Name+"__"); found {
			return ` (leave out the source prefix: "` + bare + `")`
		}
		for _, tool := range source.Tools {
			if distance := levenshtein.ComputeDistance(fold(name), fold(tool.Name)); distance < least {
				nearest, least = tool.Name, distance
			}
		}
	}
	if nearest == "" || nearest == name {
		return ""
	}
	return ` (did you mean "` + nearest + `"?)`
}

func (l *linter) reach(r *rule, tools []*Tool, complete bool) {
	if complete && len(tools) > 0 && !slices.ContainsFunc(tools, func(tool *Tool) bool { return l.closed[tool] == nil }) {
		l.warnings.report(nil, "this rule is never reached: %q above it denies every call that it matches", l.closed[tools[0]].Name)
	}
	denial := slices.IndexFunc(r.actions, func(a action) bool { return a.verb == verbDeny })
	if denial < 0 {
		return
	}
	if denial+1 < len(r.actions) {
		l.warnings.report(field{"actions"}.at(denial+1), "this action is never reached: the deny above it ends the call")
	}
	if r.when == nil && (r.Match.Agent == "" || r.Match.Agent == "*") {
		for _, tool := range tools {
			l.closed[tool] = cmp.Or(l.closed[tool], r)
		}
	}
}

// order warns of a refusal that is only judged once a hold above it has been approved.
func (l *linter) order(r *rule, tools []*Tool) {
	for i, a := range r.actions {
		for _, tool := range tools {
			if a.verb == verbHold && l.closed[tool] == nil {
				l.held[tool] = append(l.held[tool], r)
			}
			if !a.refusesOutright() {
				continue
			}
			if at := slices.IndexFunc(l.held[tool], r.sharesAgents); at >= 0 {
				l.warnings.report(field{"actions"}.at(i), "the hold in %q comes first, so people can be asked about a call to %s "+
					"that this then refuses; move this above the hold", l.held[tool][at].Name, tool.Name)
				break
			}
		}
	}
}

// sharesAgents reports whether one agent might match both rules. Two wildcards are taken to overlap.
func (r *rule) sharesAgents(other *rule) bool {
	a, b := cmp.Or(r.Match.Agent, "*"), cmp.Or(other.Match.Agent, "*")
	return Wildcard(a, b) || Wildcard(b, a) || strings.Contains(a, "*") && strings.Contains(b, "*")
}

// partlyLacking warns of a bound or a require that denies some of its tools outright. A condition may leave those out.
func (l *linter) partlyLacking(r *rule, tools []*Tool) {
	for i, a := range r.actions {
		if r.when != nil || !a.refusesOutright() {
			continue
		}
		for _, p := range a.paths {
			lacking := slices.DeleteFunc(slices.Clone(tools), func(tool *Tool) bool { return !tool.Schema.lacks(p) })
			if len(lacking) > 0 && len(lacking) < len(tools) {
				l.warnings.report(field{"actions"}.at(i), "the argument %s is missing from %d of the %d matching tools, such as %s, "+
					"so their calls are denied; narrow the match", p, len(lacking), len(tools), lacking[0].Name)
			}
		}
	}
}

func (l *linter) arguments(r *rule, tools []*Tool) {
	var reported []path
	check := func(p path, at field) {
		if len(tools) == 0 || slices.ContainsFunc(tools, func(tool *Tool) bool { return !tool.Schema.lacks(p) }) ||
			slices.ContainsFunc(reported, func(earlier path) bool { return earlier.covers(p) }) {
			return
		}
		reported = append(reported, p)
		if len(tools) == 1 {
			l.warnings.report(at, "%s has no argument %s", tools[0].Name, p)
		} else {
			l.warnings.report(at, "none of the %d matching tools has an argument %s", len(tools), p)
		}
	}
	if r.when != nil {
		for _, p := range r.when.reads {
			check(p, field{"match", "when"})
		}
	}
	for i, a := range r.actions {
		for _, p := range a.paths {
			if !a.shapes() {
				check(p, field{"actions"}.at(i))
			}
		}
	}
}

func (r *reporter) deciders(hold Hold, known Known, at field) {
	// A file without users leaves its admins and requesters to another.
	if known.Users == nil || len(known.Users)+len(hold.Approvers) == 0 {
		return
	}
	exists := func(approvers []string, at field) {
		for i, approver := range approvers {
			if !slices.ContainsFunc(known.Users, func(user *User) bool { return user.Named(approver) }) {
				r.report(at.at(i), "%s names no user", approver)
			}
		}
	}
	exists(hold.Approvers, at.in("approvers"))
	if hold.Escalate != nil {
		exists(hold.Escalate.Approvers, at.in("escalate", "approvers"))
	}
	gate, eligible := Gate{Hold: hold, Owner: known.Owner, Escalated: true}, 0
	for _, user := range known.Users {
		if gate.names(user) {
			eligible++
		}
	}
	quorum := hold.Resolved().Quorum
	someoneElse := hold.SomeoneElse || (known.Workspace != nil && known.Workspace.SomeoneElse)
	if len(hold.Approvers) == 0 && !someoneElse && eligible < len(known.Users) {
		eligible++ // The requester.
	}
	switch {
	case eligible == 0:
		r.report(at, "nobody can decide this hold, so its calls will lapse")
	case eligible < quorum:
		r.report(at, "nobody can decide this hold: it needs %s, and only %d can be given", count(quorum, "approval"), eligible)
	case someoneElse && eligible == quorum:
		r.report(at, "nobody can decide this hold when one of its approvers is the requester; add another approver")
	}
}
