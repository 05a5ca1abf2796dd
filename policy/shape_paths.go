package policy

import (
	"slices"
	"strconv"
)

// anchor returns the paths as they start at a part. Servers wrap a result that is not an object as
// {"result": …} in the structured content alone, so there the paths also start inside that wrapper.
func anchor(paths []path, part *node, structured bool) []path {
	if !structured || len(part.kids) != 1 || part.get("result") == nil {
		return paths
	}
	paths = slices.Clone(paths)
	for _, p := range paths {
		paths = append(paths, slices.Concat(path{"result"}, p))
	}
	return paths
}

// descend returns the rest of each path that leads to a child. Paths pass through embedded JSON, and a name
// passes through a list to each of its items.
func descend(paths []path, parent *node, index int, kid *node, same func(a, b string) bool) (rest []path, ends bool) {
	for _, p := range paths {
		switch {
		case parent.kind == kindEmbedded:
			rest = append(rest, p)
			continue
		case parent.kind == kindArray && !isIndex(p[0]):
			rest = append(rest, p)
			if p[0] != anyStep {
				continue
			}
		case parent.kind == kindArray && p[0] != strconv.Itoa(index):
			continue
		case parent.kind == kindObject && p[0] != anyStep && !same(p[0], kid.key):
			continue
		}
		if ends = ends || len(p) == 1; len(p) > 1 {
			rest = append(rest, p[1:])
		}
	}
	// The same tail can be reached in several ways, which would otherwise multiply at every level.
	slices.SortFunc(rest, slices.Compare)
	return slices.CompactFunc(rest, slices.Equal), ends
}

func (w *shaper) remove(part *node, structured, anywhere bool) {
	w.cut(part, anchor(w.redact, part, structured), anchor(w.drop, part, structured), anywhere)
}

// cut redacts and drops below n. The rules' paths start afresh in embedded JSON, or at every level when anywhere is set.
func (w *shaper) cut(n *node, redact, drop []path, anywhere bool) {
	if len(n.kids) > 0 && (anywhere || n.kind == kindEmbedded) {
		redact, drop = slices.Concat(redact, w.redact), slices.Concat(drop, w.drop)
	}
	n.filter(func(i int, kid *node) bool {
		redactBelow, redacts := descend(redact, n, i, kid, sameFold)
		dropBelow, drops := descend(drop, n, i, kid, sameFold)
		if redacts {
			w.redacted = kid.leaves(w.redacted)
			*kid = stringNode(kid.key, RedactedMark)
			return !drops
		}
		if holdsFragment(kid, w.fields) {
			*kid = stringNode(kid.key, WithheldMark)
		}
		w.cut(kid, redactBelow, dropBelow, anywhere)
		if drops {
			w.dropped = kid.leaves(w.dropped)
		}
		return !drops
	})
}

func (w *shaper) pick(part *node, structured bool) {
	for _, paths := range w.picks {
		keep(part, anchor(paths, part, structured))
	}
}

// keep removes everything below n that no path leads to.
func keep(n *node, paths []path) {
	n.filter(func(i int, kid *node) bool {
		below, whole := descend(paths, n, i, kid, func(a, b string) bool { return a == b })
		if whole || len(below) == 0 || (!kid.container() && kid.kind != kindEmbedded) {
			return whole
		}
		keep(kid, below)
		return true
	})
}
