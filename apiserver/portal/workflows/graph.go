package workflows

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/runs"
)

// The measures of a graph, in pixels, and the lengths of its texts, in characters.
const (
	boxWidth, boxHeight = 216, 54
	gap, inset          = 34, 12
	trackWidth          = 22
	endHeight           = 10
	idLength            = 15
	detailLength        = 30
)

// graph is a definition laid out from top to bottom. An edge that skips nodes runs in a track of its own on the right.
type graph struct {
	width, height int
	boxes         []box
	groups        []group
	lines         []line
	ends          []point

	states map[string]*runs.NodeState
	// outline leaves out the tools and conditions, for a viewer who may not read the definition.
	outline bool
}

type point struct{ x, y int }

// box is a node.
type box struct {
	point
	id, detail, state string
	kind              flow.Kind
	tone              ui.Tone
}

// group surrounds the lists inside a node.
type group struct {
	point
	width, height int
}

// line is an edge. A label that is turned runs down its track.
type line struct {
	path, label string
	at          point
	turned      bool
}

// draw lays out a definition, which need not be valid. It returns nil for one that is too large to be.
func draw(d *flow.Definition, nodes []*runs.NodeState, outline bool) *graph {
	g := &graph{states: map[string]*runs.NodeState{}, outline: outline}
	count := 0
	for range d.All() {
		if count++; count > flow.MaxNodes {
			return nil
		}
	}
	for _, node := range nodes {
		g.states[node.ID] = node
	}
	g.width, g.height = g.list(d.Nodes, point{1, 1})
	g.width, g.height = g.width+2, g.height+2
	return g
}

// list places nodes below a corner, with a dot for their end, and returns the room that they take.
func (g *graph) list(nodes []flow.Node, corner point) (width, height int) {
	tops, bottoms := make([]int, len(nodes)+1), make([]int, len(nodes))
	y, width := corner.y, boxWidth
	for i := range nodes {
		w, h := g.node(&nodes[i], point{corner.x, y})
		tops[i], bottoms[i], width, y = y, y+h, max(width, w), y+h+gap
	}
	tops[len(nodes)] = y
	middle, right := corner.x+boxWidth/2, corner.x+boxWidth
	g.ends = append(g.ends, point{middle, y + endHeight/2})

	// busy has, for each track, the lowest point that an edge in it reaches.
	var busy []int
	for i := range nodes {
		for n, edge := range nodes[i].Edges() {
			label := edge.Label
			if g.outline && strings.HasPrefix(edge.Field, "branch") {
				label = ""
			}
			switch to := flow.Follow(nodes, i, *edge.To); {
			case to <= i:
			case to == i+1 && edge.Field == "next":
				g.lines = append(g.lines, line{fmt.Sprintf("M%d %dV%d", middle, bottoms[i], tops[to]-2), label, point{middle + 8, bottoms[i] + gap/2 + 2}, false})
			default:
				from, into := tops[i]+boxHeight-14-8*min(n, 2), point{right + 2, tops[to] + 14}
				if to == len(nodes) {
					into = point{middle + endHeight, y + endHeight/2}
				}
				track := claim(&busy, from, into.y)
				x := corner.x + width + (track+1)*trackWidth - 6
				path := fmt.Sprintf("M%d %dH%dq6 0 6 6V%dq0 6 -6 6H%d", right, from, x-6, into.y-6, into.x)
				g.lines = append(g.lines, line{path, ui.Cut(label, (into.y-from)/6), point{x + 4, (from + into.y) / 2}, true})
			}
		}
	}
	if len(busy) > 0 {
		width += len(busy)*trackWidth + inset
	}
	return width, y + endHeight - corner.y
}

// claim returns the first track that is free from one height to another.
func claim(busy *[]int, from, to int) int {
	for track, lowest := range *busy {
		if lowest < from {
			(*busy)[track] = to
			return track
		}
	}
	*busy = append(*busy, to)
	return len(*busy) - 1
}

func (g *graph) node(n *flow.Node, corner point) (width, height int) {
	b := box{point: corner, id: n.ID, kind: n.Kind(), detail: ui.Words(string(cmp.Or(n.Kind(), "unfinished")))}
	if about := about(n); about != "" && !g.outline {
		b.detail += " · " + about
	}
	if state := g.states[n.ID]; state != nil {
		b.tone, b.state = wording(state)
	}
	g.boxes = append(g.boxes, b)
	if len(n.Lists()) == 0 {
		return boxWidth, boxHeight
	}
	inside := group{point: point{corner.x, corner.y + boxHeight}, width: inset}
	for _, list := range n.Lists() {
		w, h := g.list(*list, point{inside.x + inside.width, inside.y + inset})
		inside.width, inside.height = inside.width+w+inset, max(inside.height, h+2*inset)
	}
	// The frame starts behind the node's own box, which heads it.
	g.groups = append(g.groups, group{point{corner.x, corner.y + boxHeight/2}, inside.width, inside.height + boxHeight/2})
	return inside.width, boxHeight + inside.height
}

func about(n *flow.Node) string {
	switch n.Kind() {
	case flow.KindTool:
		return n.Tool
	case flow.KindApproval:
		return strings.Join(n.Approval.Approvers, ", ")
	case flow.KindForm:
		return n.Form.Title
	case flow.KindWait:
		return n.Wait.String()
	case flow.KindForEach:
		return strings.Trim(string(n.ForEach.Items), `"=`)
	default:
		return ""
	}
}

func wording(state *runs.NodeState) (ui.Tone, string) {
	tone, label := ui.Wording(state.Status)
	switch {
	case state.Status == runs.NotReached:
		return "", ""
	case state.Status == store.StepWaiting:
		tone = ui.Warning
	case state.Status == store.StepSucceeded && state.Kind == flow.KindApproval:
		label = "Approved"
	case state.Status == store.StepSucceeded:
		label = "Done"
	}
	if state.Steps > 1 {
		label += " " + ui.Number(state.Ended)
		if state.Ended < state.Steps {
			label += "/" + ui.Number(state.Steps)
		}
	}
	return tone, label
}

// words is the graph for someone who cannot see it.
func (g *graph) words() string {
	parts := make([]string, len(g.boxes))
	for i, b := range g.boxes {
		parts[i] = strings.TrimSuffix(b.id+", "+b.detail+", "+b.state, ", ")
	}
	return "The workflow’s nodes: " + strings.Join(parts, "; ")
}
