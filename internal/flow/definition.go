// Package flow is a workflow's definition: its nodes, the checks that it passes before it is saved, and the
// expressions that move data between nodes.
//
// It does no I/O. A definition that compiles has no cycle and no dangling name, and no error of an expression
// quotes a value.
package flow

import (
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/policy"
)

const (
	// End is the edge that ends a list of nodes.
	End = "end"

	// Source is the source under which a server offers its workflows as tools.
	Source = "workflows"

	// StatusTool is the tool of Source that reports on a run.
	StatusTool = "run_status"
)

// Limits on a definition and on its runs.
const (
	MaxNodes       = 200
	MaxNesting     = 4
	MaxItems       = 10_000
	MaxConcurrency = 16

	// MaxValue bounds a run's input, and whatever an expression or a node gives, in bytes of JSON.
	MaxValue = 8 << 20
)

// Definition is an authored plan.
type Definition struct {
	Description string `json:"description,omitempty" doc:"What the workflow does, for people and agents."`

	Input jsontext.Value `json:"input,omitzero" doc:"The JSON Schema of a run's input. Without one, any object will do."`
	Nodes []Node         `json:"nodes" doc:"The steps. A run starts at the first."`

	Output jsontext.Value `json:"output,omitzero" doc:"A template for what a run returns."`
}

// InputSchema returns Input, or the schema of any object.
func (d *Definition) InputSchema() jsontext.Value {
	if len(d.Input) == 0 {
		return jsontext.Value(`{"type":"object"}`)
	}
	return d.Input
}

// Kind is what a node does.
type Kind string

// The kinds. Each is also the field of Node that makes one.
const (
	KindTool     Kind = "tool"
	KindApproval Kind = "approval"
	KindForm     Kind = "form"
	KindBranch   Kind = "branch"
	KindParallel Kind = "parallel"
	KindForEach  Kind = "for_each"
	KindWait     Kind = "wait"
	KindScript   Kind = "script"
)

// Node is one step. It has exactly one of the fields that a Kind names.
type Node struct {
	ID string `json:"id" doc:"Names the step for edges and expressions."`

	Tool     string          `json:"tool,omitempty" doc:"Calls this tool, as source__tool."`
	Approval *Approval       `json:"approval,omitzero" doc:"Waits for people to approve."`
	Form     *Form           `json:"form,omitzero" doc:"Waits for whoever started the run to give values."`
	Branch   []Case          `json:"branch,omitempty" doc:"Takes the first case whose condition holds."`
	Parallel []Lane          `json:"parallel,omitempty" doc:"Runs these lists of nodes side by side."`
	ForEach  *ForEach        `json:"for_each,omitzero" doc:"Runs a list of nodes once for each item."`
	Wait     policy.Duration `json:"wait,omitzero" doc:"Waits this long, such as 10m."`
	Script   string          `json:"script,omitempty" doc:"Runs this body of an async JavaScript function."`

	Arguments jsontext.Value `json:"arguments,omitzero" doc:"A template for the arguments of a tool or a script."`

	Next      string `json:"next,omitempty" doc:"Where a run goes after success, an approval or a branch with no true case. The default is the node below."`
	OnDenied  string `json:"on_denied,omitempty" doc:"Where a run goes after a denial. Without it, the run stops."`
	OnExpired string `json:"on_expired,omitempty" doc:"Where a run goes when nobody answered in time. Without it, the run stops."`
	OnFailed  string `json:"on_failed,omitempty" doc:"Where a run goes after a failure. Without it, the run stops."`
}

// Approval waits for people to approve what Show gives.
type Approval struct {
	Title string `json:"title,omitempty" doc:"The heading of the approver's card."`
	policy.Hold
	Show jsontext.Value `json:"show,omitzero" doc:"A template for what the approver sees."`
}

// Form waits for whoever started the run to give values that fit Schema.
type Form struct {
	Title   string          `json:"title,omitempty" doc:"The heading of the form."`
	Message string          `json:"message,omitempty" doc:"Shown above the fields."`
	Schema  jsontext.Value  `json:"schema" doc:"The JSON Schema of the values to ask for."`
	Show    jsontext.Value  `json:"show,omitzero" doc:"A template for what is shown beside the form."`
	Expires policy.Duration `json:"expires,omitzero" doc:"How long it waits, such as 1h."`
}

// Case is one way out of a branch. The first whose condition holds is taken.
type Case struct {
	When string `json:"when" doc:"A CEL condition."`
	Next string `json:"next" doc:"Where a run goes if it holds."`
}

// Lane is one of the lists of nodes that a parallel node runs side by side.
type Lane struct {
	Nodes []Node `json:"nodes" doc:"The steps of this lane."`
}

// ForEach runs its nodes once for each of the items, Concurrency of them at a time.
type ForEach struct {
	Items       jsontext.Value `json:"items" doc:"A template that gives the list."`
	Concurrency int            `json:"concurrency,omitzero" doc:"How many items are worked on at a time."`
	Nodes       []Node         `json:"nodes" doc:"The steps for each item."`
}

// Kind returns the node's kind, or nothing unless it has exactly one.
func (n *Node) Kind() (kind Kind) {
	set := []bool{n.Tool != "", n.Approval != nil, n.Form != nil, len(n.Branch) > 0, len(n.Parallel) > 0, n.ForEach != nil, n.Wait != 0, n.Script != ""}
	if first := slices.Index(set, true); first >= 0 && !slices.Contains(set[first+1:], true) {
		return []Kind{KindTool, KindApproval, KindForm, KindBranch, KindParallel, KindForEach, KindWait, KindScript}[first]
	}
	return ""
}

// Lists returns the lists of nodes inside the node.
func (n *Node) Lists() (lists []*[]Node) {
	for i := range n.Parallel {
		lists = append(lists, &n.Parallel[i].Nodes)
	}
	if n.ForEach != nil {
		lists = append(lists, &n.ForEach.Nodes)
	}
	return lists
}

// Edge is a way out of a node. An empty To is the node below.
type Edge struct {
	Field, Label string
	To           *string
}

// Edges returns the ways out of the node, the last of which is Next.
func (n *Node) Edges() (edges []Edge) {
	next := Edge{"next", map[Kind]string{KindApproval: "approved", KindBranch: "otherwise"}[n.Kind()], &n.Next}
	for i := range n.Branch {
		edges = append(edges, Edge{index("branch", i) + ".next", n.Branch[i].When, &n.Branch[i].Next})
	}
	for _, edge := range []Edge{{"on_denied", "denied", &n.OnDenied}, {"on_expired", "expired", &n.OnExpired}, {"on_failed", "failed", &n.OnFailed}} {
		if *edge.To != "" {
			edges = append(edges, edge)
		}
	}
	return append(edges, next)
}

// Follow returns the place in the list that an edge of the node at from leads to. That is the list's length for
// End, and -1 when there is no such node.
func Follow(nodes []Node, from int, to string) int {
	switch to {
	case "":
		return from + 1
	case End:
		return len(nodes)
	}
	return slices.IndexFunc(nodes, func(n Node) bool { return n.ID == to })
}

// All yields every node with its field, such as nodes[1].for_each.nodes[0], in the order of the text.
func (d *Definition) All() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) { walk("nodes", d.Nodes, yield) }
}

func walk(field string, nodes []Node, yield func(string, *Node) bool) bool {
	for i := range nodes {
		n, at := &nodes[i], index(field, i)
		if !yield(at, n) {
			return false
		}
		for j, list := range n.Lists() {
			if !walk(n.listField(at, j), *list, yield) {
				return false
			}
		}
	}
	return true
}

func (n *Node) listField(at string, list int) string {
	if list < len(n.Parallel) {
		return index(at+".parallel", list) + ".nodes"
	}
	return at + ".for_each.nodes"
}
