package flow

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/policy"
)

const (
	maxID    = 48
	maxTitle = 200
)

// idPattern keeps an id usable as steps.<id> in an expression.
var idPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// Problem is something wrong with a definition.
type Problem struct {
	// Field leads from the definition to the problem, such as nodes[1].next.
	Field   string
	Message string
}

// Plan is a definition that compiled. It is safe for concurrent use.
type Plan struct {
	*Definition
	Schema *policy.Schema
	Result *Template

	// Data has, by a node's id, its arguments, what it shows or its items. Cases has a branch's conditions.
	Data  map[string]*Template
	Cases map[string][]*Expression

	// Warnings are likely mistakes that do not keep a run from starting.
	Warnings []Problem
}

// sight is what the expressions at one place in a definition can read.
type sight struct {
	steps  map[string]bool
	inLoop bool
}

type compiler struct {
	*Plan
	ids      map[string]bool
	input    shape
	node     *Node
	problems []Problem
}

// Compile checks a definition, apart from the tools and people that it names. The plan is nil if there are problems.
func Compile(d *Definition) (*Plan, []Problem) {
	c := &compiler{Plan: &Plan{Definition: d, Data: map[string]*Template{}, Cases: map[string][]*Expression{}}, ids: map[string]bool{}}
	if c.names(); c.problems != nil {
		return nil, c.problems
	}
	c.Schema, c.input = c.schema("input", d.InputSchema()), shapeOf(d.InputSchema())
	seen := c.list("nodes", d.Nodes, sight{steps: map[string]bool{}}, 0)
	if c.node = nil; len(d.Output) > 0 {
		c.Result = c.template("output", d.Output, seen)
	}
	if c.problems != nil {
		return nil, c.problems
	}
	return c.Plan, nil
}

func index(field string, i int) string { return field + "[" + strconv.Itoa(i) + "]" }

// About starts a message about a node.
func About(n *Node) string { return fmt.Sprintf("node %.*q: ", maxID, n.ID) }

func (c *compiler) fail(field, format string, args ...any) {
	c.problems = append(c.problems, c.problem(field, format, args...))
}

func (c *compiler) problem(field, format string, args ...any) Problem {
	message := fmt.Sprintf(format, args...)
	if c.node != nil {
		message = About(c.node) + message
	}
	return Problem{field, message}
}

func (c *compiler) names() {
	count := 0
	for at, n := range c.All() {
		if count++; count > MaxNodes {
			c.fail("nodes", "a workflow may have at most %d nodes", MaxNodes)
			return
		}
		switch {
		case len(n.ID) > maxID || !idPattern.MatchString(n.ID) || n.ID == End:
			c.fail(at+".id", "%san id is a letter and then letters, digits and underscores, at most %d in all, and is not %s", About(n), maxID, End)
		case c.ids[n.ID]:
			c.fail(at+".id", "%sanother node has this id", About(n))
		}
		c.ids[n.ID] = true
	}
}

// list checks a list of nodes, and returns what can be read after it.
func (c *compiler) list(field string, nodes []Node, outer sight, depth int) sight {
	if len(nodes) == 0 {
		c.fail(field, "give at least one node")
	} else if depth > MaxNesting {
		c.fail(field, "parallel and for_each may be nested at most %d deep", MaxNesting)
		return outer
	}
	// Each place holds the steps that may have run when a run gets there. It is nil where no edge leads.
	reaching := make([]map[string]bool, len(nodes)+1)
	reaching[0] = maps.Clone(outer.steps)
	for i := range nodes {
		n, at := &nodes[i], index(field, i)
		if c.node = n; reaching[i] == nil {
			c.fail(at, "no edge leads to it")
			reaching[i] = maps.Clone(c.ids)
		}
		after := c.step(at, n, sight{reaching[i], outer.inLoop}, depth)
		for _, edge := range n.Edges() {
			to := c.follow(at+"."+edge.Field, nodes, i, *edge.To)
			if reaching[to] == nil {
				reaching[to] = map[string]bool{}
			}
			maps.Copy(reaching[to], after)
		}
	}
	return sight{reaching[len(nodes)], outer.inLoop}
}

// follow returns where an edge leads, or the next place if it is wrong.
func (c *compiler) follow(field string, nodes []Node, from int, target string) int {
	switch to := Follow(nodes, from, target); {
	case to > from:
		return to
	case to >= 0:
		c.fail(field, "the edge to %q goes back, which could make a cycle; edges lead down the list, and for_each repeats", target)
	case c.ids[target]:
		c.fail(field, "%q is in another list; an edge cannot enter or leave a parallel or a for_each", target)
	default:
		c.fail(field, "there is no node %.*q", maxID, target)
	}
	return from + 1
}

// step checks one node, and returns the steps that may have run after it.
func (c *compiler) step(at string, n *Node, seen sight, depth int) map[string]bool {
	after := maps.Clone(seen.steps)
	after[n.ID] = true
	switch n.Kind() {
	case KindTool, KindScript:
		c.object(at+".arguments", n.Arguments, seen)
	case KindApproval:
		c.question(at+".approval", n.Approval.Title, n.Approval.Hold, n.Approval.Show, seen)
	case KindForm:
		c.question(at+".form", n.Form.Title, policy.Hold{Expires: n.Form.Expires}, n.Form.Show, seen)
		c.schema(at+".form.schema", n.Form.Schema)
	case KindBranch:
		c.branch(at, n, seen)
	case KindParallel:
		for i, lane := range n.Parallel {
			maps.Copy(after, c.list(n.listField(at, i), lane.Nodes, seen, depth+1).steps)
			c.node = n
		}
	case KindForEach:
		c.forEach(at, n, seen, depth)
	case KindWait:
	default:
		c.fail(at, "give exactly one of tool, approval, form, branch, parallel, for_each, wait and script")
		return after
	}
	c.fields(at, n)
	return after
}

// fields refuses what the node's kind would ignore.
func (c *compiler) fields(at string, n *Node) {
	only := func(field string, given bool, kinds ...Kind) {
		if given && !slices.Contains(kinds, n.Kind()) {
			c.fail(at+"."+field, "%s does not go with %s", field, n.Kind())
		}
	}
	only("arguments", len(n.Arguments) > 0, KindTool, KindScript)
	only("on_failed", n.OnFailed != "", KindTool, KindScript)
	only("on_denied", n.OnDenied != "", KindTool, KindApproval, KindForm)
	only("on_expired", n.OnExpired != "", KindTool, KindApproval, KindForm)
}

func (c *compiler) question(at, title string, hold policy.Hold, show jsontext.Value, seen sight) {
	if len(title) > maxTitle || strings.ContainsFunc(title, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		c.fail(at+".title", "must be one line of at most %d bytes", maxTitle)
	}
	for _, problem := range hold.Validate() {
		c.fail(at+"."+problem.Field[0], "%s", problem.Message)
	}
	c.object(at+".show", show, seen)
}

func (c *compiler) branch(at string, n *Node, seen sight) {
	for i, option := range n.Branch {
		field := index(at+".branch", i)
		if option.Next == "" {
			c.fail(field, "next is missing")
		}
		c.Cases[n.ID] = append(c.Cases[n.ID], c.expression(field+".when", strings.TrimPrefix(option.When, "="), seen))
	}
}

func (c *compiler) forEach(at string, n *Node, seen sight, depth int) {
	each := n.ForEach
	if each.Items.Kind() != '[' && !isExpression(each.Items) {
		c.fail(at+".for_each.items", `must be a list, or an expression such as "=input.orders"`)
	} else {
		c.Data[n.ID] = c.template(at+".for_each.items", each.Items, seen)
	}
	if each.Concurrency < 0 || each.Concurrency > MaxConcurrency {
		c.fail(at+".for_each.concurrency", "must be from 1 to %d", MaxConcurrency)
	}
	c.list(n.listField(at, 0), each.Nodes, sight{seen.steps, true}, depth+1)
	c.node = n
}

func (c *compiler) object(field string, value jsontext.Value, seen sight) {
	if len(value) == 0 {
		value = jsontext.Value("{}")
	}
	if value.Kind() != '{' && !isExpression(value) {
		c.fail(field, `must be a mapping, or an expression such as "=input"`)
		return
	}
	c.Data[c.node.ID] = c.template(field, value, seen)
}

func (c *compiler) schema(field string, value jsontext.Value) *policy.Schema {
	top, _ := member(value, "type")
	if value.Kind() != '{' || string(top) != `"object"` {
		c.fail(field, "must be a JSON Schema with type: object")
		return nil
	}
	schema, err := policy.CompileSchema(value)
	if err != nil {
		c.fail(field, "%.300s", err)
	}
	return schema
}
