package policy

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// path is a dotted path, split. Its steps are keys, indexes or anyStep.
type path []string

const anyStep = "*"

var (
	errPath = errors.New(`a path is names joined by dots, such as card.number or items.*.id; write \. for a dot in a name`)
	errTwin = errors.New("a key differs only in letter case from one that policy reads")

	// errBlocked means that a value on the way to a path's end is not the object or list that the path needs.
	errBlocked = errors.New("a value on the path is of another type")

	dotEscaper = strings.NewReplacer(`\`, `\\`, ".", `\.`)
)

func parsePath(text string) (path, error) {
	var steps path
	var step []byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			step = append(step, text[i])
		case c == '.':
			steps, step = append(steps, string(step)), step[:0]
		default:
			step = append(step, c)
		}
	}
	steps = append(steps, string(step))
	if slices.Contains(steps, "") || len(steps) > MaxDepth {
		return nil, errPath
	}
	return steps, nil
}

func (p path) String() string {
	steps := make([]string, len(p))
	for i, step := range p {
		steps[i] = dotEscaper.Replace(step)
	}
	return strings.Join(steps, ".")
}

func (p path) wild() bool { return slices.Contains(p, anyStep) }

// covers reports whether everything that q reaches lies at or below something that p reaches.
func (p path) covers(q path) bool {
	return len(p) <= len(q) && slices.EqualFunc(p, q[:len(p)], func(a, b string) bool { return a == anyStep || a == b })
}

// overlaps reports whether a write to one path can change what is at the other.
func (p path) overlaps(q path) bool {
	shared := min(len(p), len(q))
	return slices.EqualFunc(p[:shared], q[:shared], func(a, b string) bool { return a == anyStep || b == anyStep || a == b })
}

// fold maps a name to one spelling for every letter case. It joins more than strings.EqualFold does, since some
// runtimes also take the dotless ı for i.
func fold(name string) string { return strings.Map(foldRune, name) }

func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

func sameFold(a, b string) bool {
	if len(a) > 3*len(b) || len(b) > 3*len(a) { // No letter's cases differ more in length.
		return false
	}
	if a != "" && b != "" && a[0] <= unicode.MaxASCII && b[0] <= unicode.MaxASCII && a[0]|0x20 != b[0]|0x20 {
		return false
	}
	return a == b || fold(a) == fold(b)
}

// child returns the member or element that step names, or nil. A tool that ignores letter case would take Amount
// for amount behind a rule's back, so such a twin is an error.
func (n *node) child(step string) (*node, error) {
	if n.kind == kindArray {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.kids) {
			return &n.kids[i], nil
		}
		return nil, nil
	}
	var found *node
	for i := range n.kids {
		if kid := &n.kids[i]; kid.key == step {
			found = kid
		} else if sameFold(kid.key, step) {
			return nil, errTwin
		}
	}
	return found, nil
}

// read calls visit with each value at the path, and with nil wherever the path leads to nothing.
func (n *node) read(p path, visit func(*node)) error {
	switch {
	case n == nil || len(p) == 0:
		visit(n)
	case !n.container():
		visit(nil)
	case p[0] == anyStep:
		for i := range n.kids {
			if err := n.kids[i].read(p[1:], visit); err != nil {
				return err
			}
		}
	default:
		kid, err := n.child(p[0])
		if err != nil {
			return err
		}
		return kid.read(p[1:], visit)
	}
	return nil
}

// write puts a value at the path, making the objects on the way. Unless forced, it leaves a value that is there.
func (n *node) write(p path, value *node, force bool) (changed bool, err error) {
	switch {
	case len(p) == 0:
		if changed = force && !equal(n, value); changed {
			n.become(value)
		}
		return changed, nil
	case n.kind == kindNull && p.wild():
		return false, nil
	case n.kind == kindNull:
		n.kind, n.raw = kindObject, ""
	case !n.container():
		return false, errBlocked
	}
	if p[0] != anyStep {
		kid, err := n.child(p[0])
		switch {
		case err != nil:
			return false, err
		case kid == nil:
			return n.add(p, value)
		}
		changed, err = kid.write(p[1:], value, force)
		if changed {
			n.raw = ""
		}
		return changed, err
	}
	for i := range n.kids {
		wrote, err := n.kids[i].write(p[1:], value, force)
		if err != nil {
			return false, err
		}
		if wrote {
			changed, n.raw = true, ""
		}
	}
	return changed, nil
}

// add gives the node the member that the path starts with, which it lacks.
func (n *node) add(p path, value *node) (bool, error) {
	switch {
	case n.kind == kindArray:
		return false, errBlocked
	case p.wild():
		return false, nil
	}
	n.raw, n.kids = "", append(n.kids, node{kind: kindNull, key: p[0], raw: "null"})
	_, err := n.kids[len(n.kids)-1].write(p[1:], value, true)
	return true, err
}
