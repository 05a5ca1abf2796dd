package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Rules is a compiled list of rules. It is safe for concurrent use, and nil is an empty list.
type Rules struct {
	all []*rule

	// byTool remembers which rules can match each tool, so that a call never looks at the rules of other tools.
	mutex  sync.RWMutex
	byTool map[toolKey][]*rule
}

type toolKey struct {
	source, name, method, path string
	behaviour                  Behaviour
}

// maxRemembered bounds the index when tools keep changing.
const maxRemembered = 1 << 16

type rule struct {
	Rule

	when    *condition
	actions []action

	// rewrites says that the rule has a set or a default, and judges that it has any other action.
	rewrites, judges bool
}

// Compile checks and compiles a list of rules. Its error is [Problems], with every fault in the list.
func Compile(rules []Rule) (*Rules, error) {
	compiled := &Rules{byTool: map[toolKey][]*rule{}}
	c := compiler{names: map[string]bool{}, conditions: map[string]*condition{}}
	for i, spec := range rules {
		c.rule = i
		compiled.all = append(compiled.all, c.compileRule(spec))
	}
	if len(c.problems) > 0 {
		return nil, c.problems
	}
	return compiled, nil
}

// Error lists the problems, one on a line.
func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		where := append([]string{"rules", strconv.Itoa(problem.Rule)}, problem.Field...)
		lines[i] = strings.Join(where, ".") + ": " + problem.Message
	}
	return strings.Join(lines, "\n")
}

// reporter gathers problems.
type reporter struct {
	problems Problems
	rule     int
}

// field leads from a rule to one of its parts.
type field []string

func (f field) in(steps ...string) field { return slices.Concat(f, steps) }
func (f field) at(index int) field       { return f.in(strconv.Itoa(index)) }

func (r *reporter) report(at field, format string, args ...any) {
	r.problems = append(r.problems, Problem{Rule: r.rule, Field: at, Message: fmt.Sprintf(format, args...)})
}

type compiler struct {
	reporter

	names      map[string]bool
	conditions map[string]*condition
}

func (c *compiler) compileRule(spec Rule) *rule {
	r := &rule{Rule: spec}
	r.Name = cmp.Or(strings.TrimSpace(spec.Name), "rule "+strconv.Itoa(c.rule+1))
	if c.names[r.Name] {
		c.report(field{"name"}, "another rule in this list is named %q", r.Name)
	}
	c.names[r.Name] = true
	if behaviour := spec.Match.Behaviour; behaviour != "" && !behaviour.Valid() {
		c.report(field{"match", "behaviour"}, "%q is not a behaviour; use read, write or delete", behaviour)
	}
	methods := []string{"", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY"}
	if !slices.Contains(methods, strings.ToUpper(spec.Match.Method)) {
		c.report(field{"match", "method"}, "%q is not an HTTP method", spec.Match.Method)
	}
	if when := spec.Match.When; when != "" {
		if r.when = c.conditions[when]; r.when == nil {
			var err error
			if r.when, err = compileCondition(when); err != nil {
				c.report(field{"match", "when"}, "%v", err)
			}
			c.conditions[when] = r.when
		}
	}
	if len(spec.Actions) == 0 {
		c.report(field{"actions"}, "a rule needs at least one action")
	}
	ordinals := map[verb]int{}
	for i, spec := range spec.Actions {
		a := c.compileAction(spec, field{"actions"}.at(i))
		a.ordinal = strconv.Itoa(ordinals[a.verb])
		ordinals[a.verb]++
		r.rewrites, r.judges = r.rewrites || a.rewrites(), r.judges || !a.rewrites()
		r.actions = append(r.actions, a)
	}
	return r
}

// covers reports whether the match picks the tool, leaving aside the agent and the condition.
func (m *Match) covers(tool toolKey) bool {
	return (m.Tool == "" || Wildcard(m.Tool, tool.name)) &&
		(m.Source == "" || Wildcard(m.Source, tool.source)) &&
		(m.Behaviour == "" || m.Behaviour == tool.behaviour) &&
		(m.Method == "" || strings.EqualFold(m.Method, tool.method)) &&
		(m.Path == "" || (tool.path != "" && Wildcard(m.Path, tool.path)))
}

func (m *Match) coversAgent(agent *Agent) bool { return m.Agent == "" || Wildcard(m.Agent, agent.Name) }

func keyOf(source string, tool *Tool) toolKey {
	key := toolKey{source: source, name: tool.Name, method: tool.Method, path: tool.Path, behaviour: tool.Behaviour}
	if !key.behaviour.Valid() {
		key.behaviour = BehaviourDelete
	}
	return key
}

// forTool returns, in order, the rules that can match the call's tool.
func (r *Rules) forTool(call *Call) []*rule {
	if r == nil || len(r.all) == 0 {
		return nil
	}
	key := keyOf(call.Source.Name, call.Tool)
	r.mutex.RLock()
	rules, known := r.byTool[key]
	r.mutex.RUnlock()
	if known {
		return rules
	}
	for _, candidate := range r.all {
		if candidate.Match.covers(key) {
			rules = append(rules, candidate)
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.byTool) >= maxRemembered {
		clear(r.byTool)
	}
	r.byTool[key] = rules
	return rules
}

// fingerprint is a short, stable name for a sequence of texts.
func fingerprint(parts ...string) string {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = quote(text, part)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}
