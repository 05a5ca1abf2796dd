package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Canonical returns one spelling for all JSON texts that differ only in key order, spacing and string escapes.
// Numbers keep their digits, so 1.0 and 1 stay apart. Duplicate keys are an error, and nothing at all means {}.
func Canonical(value jsontext.Value) (jsontext.Value, error) {
	if len(value) == 0 {
		return jsontext.Value("{}"), nil
	}
	root, err := parse(value)
	if err != nil {
		return nil, unreadable("JSON", err)
	}
	root.canonicalize()
	return root.json(), nil
}

func (n *node) canonicalize() {
	switch n.kind {
	case kindString:
		*n = stringNode(n.key, n.text())
	case kindObject:
		slices.SortFunc(n.kids, func(a, b node) int { return strings.Compare(a.key, b.key) })
		fallthrough
	case kindArray:
		n.raw = ""
		for i := range n.kids {
			n.kids[i].canonicalize()
		}
	}
}

func unreadable(what string, cause error) error {
	return fmt.Errorf("the %s cannot be read: %w", what, cause)
}

// MergePatch applies a JSON merge patch (RFC 7386) to an object. Values that it does not name keep their bytes.
func MergePatch(target, patch jsontext.Value) (jsontext.Value, error) {
	root, err := parseObject(target)
	if err != nil {
		return nil, unreadable("arguments", err)
	}
	changes, err := parseObject(patch)
	if err != nil {
		return nil, unreadable("edit", err)
	}
	root.merge(&changes)
	return root.json(), nil
}

func (n *node) merge(patch *node) {
	if patch.kind != kindObject {
		n.become(patch)
		return
	}
	if n.kind != kindObject {
		n.become(&node{kind: kindObject})
	}
	pending := patch.members()
	n.filter(func(_ int, kid *node) bool {
		change := pending[kid.key]
		if change == nil {
			return true
		}
		delete(pending, kid.key)
		kid.merge(change)
		return change.kind != kindNull
	})
	for i := range patch.kids {
		if change := &patch.kids[i]; pending[change.key] != nil && change.kind != kindNull {
			added := node{key: change.key}
			added.merge(change)
			n.raw, n.kids = "", append(n.kids, added)
		}
	}
}

// Diff lists, sorted, the paths at which two argument objects differ. It ignores what [Canonical] ignores.
// A list whose length changed is one path.
func Diff(before, after jsontext.Value) ([]string, error) {
	a, errBefore := parseObject(before)
	b, errAfter := parseObject(after)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, unreadable("arguments", err)
	}
	var paths []string
	compare(&a, &b, nil, func(at path) { paths = append(paths, at.String()) })
	slices.Sort(paths)
	return paths, nil
}

func equal(a, b *node) bool {
	same := true
	compare(a, b, nil, func(path) { same = false })
	return same
}

// compare calls differ with each path at which a and b differ. Either may be nil.
func compare(a, b *node, at path, differ func(path)) {
	switch {
	case a == nil || b == nil || a.kind != b.kind:
		differ(at)
	case a.raw != "" && a.raw == b.raw:
	case a.kind == kindObject:
		rest := b.members()
		for i := range a.kids {
			key := a.kids[i].key
			compare(&a.kids[i], rest[key], append(at, key), differ)
			delete(rest, key)
		}
		for key := range rest {
			differ(append(at, key))
		}
	case a.kind == kindArray && len(a.kids) == len(b.kids):
		for i := range a.kids {
			compare(&a.kids[i], &b.kids[i], append(at, strconv.Itoa(i)), differ)
		}
	case a.kind == kindArray || a.text() != b.text():
		differ(at)
	}
}
