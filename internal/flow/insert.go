package flow

import (
	"slices"
	"strconv"
)

// InsertApproval puts an Approval node before the node with the id, and reports whether there is such a node.
// Every edge that led to that node then leads to the approval, which shows the node's arguments.
func (d *Definition) InsertApproval(before string) bool {
	taken, lists := map[string]bool{}, []*[]Node{&d.Nodes}
	for _, n := range d.All() {
		taken[n.ID], lists = true, append(lists, n.Lists()...)
	}
	stem := "approve_" + before[:min(len(before), maxID/2)]
	id := stem
	for i := 2; taken[id]; i++ {
		id = stem + "_" + strconv.Itoa(i)
	}
	for _, list := range lists {
		at := slices.IndexFunc(*list, func(n Node) bool { return n.ID == before })
		if at < 0 {
			continue
		}
		for i := range *list {
			for _, edge := range (*list)[i].Edges() {
				if *edge.To == before {
					*edge.To = id
				}
			}
		}
		*list = slices.Insert(*list, at, Node{ID: id, Approval: &Approval{Title: "Approve " + before, Show: (*list)[at].Arguments}})
		return true
	}
	return false
}
