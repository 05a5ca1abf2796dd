package admin

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/policy"
)

// ruleSet is a list of rules, each known by its name, or by all of its text if it has none.
type ruleSet struct {
	keys  []string
	rules map[string]policy.Rule
	texts map[string]string
}

func setOf(rules []policy.Rule) *ruleSet {
	s := &ruleSet{rules: map[string]policy.Rule{}, texts: map[string]string{}}
	twins := map[string]int{}
	for _, rule := range rules {
		text := encode(rule)
		key := cmp.Or(rule.Name, text)
		twins[key]++
		key = encode(twins[key]) + " " + key
		s.keys, s.rules[key], s.texts[key] = append(s.keys, key), rule, text
	}
	return s
}

// encode writes values that were read from JSON or from a form, and so can be written.
func encode[T any](value T) string {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return string(text)
}

func (s *ruleSet) has(key string) bool { return s.texts[key] != "" }

// reorders reports whether the rules that both lists have stand in another order.
func (s *ruleSet) reorders(other *ruleSet) bool {
	shared := func(a, b *ruleSet) []string {
		return slices.DeleteFunc(slices.Clone(a.keys), func(key string) bool { return !b.has(key) })
	}
	return !slices.Equal(shared(s, other), shared(other, s))
}

// edit is one difference between two lists. A reordering has no rule.
type edit struct {
	what string
	rule *policy.Rule
}

// editsFrom returns what turns the old list into this one.
func (s *ruleSet) editsFrom(old *ruleSet) (edits []edit) {
	for _, key := range s.keys {
		if what := s.mark(old, key); what != "" {
			edits = append(edits, edit{what, new(s.rules[key])})
		}
	}
	for _, key := range old.keys {
		if !s.has(key) {
			edits = append(edits, edit{"Removed", new(old.rules[key])})
		}
	}
	if s.reorders(old) {
		edits = append(edits, edit{what: "Reordered"})
	}
	return edits
}

// mark says how one of the list's rules differs from the old list, if it does.
func (s *ruleSet) mark(old *ruleSet, key string) string {
	switch old.texts[key] {
	case "":
		return "Added"
	case s.texts[key]:
		return ""
	}
	return "Changed"
}

// merge returns a list with the changes that each of two people made to base. Where they cannot both stand,
// mine does, and clashes names the place.
func merge(base, mine, theirs *ruleSet) (merged []policy.Rule, clashes []string) {
	first, second := theirs, mine
	if mine.reorders(base) {
		if first, second = mine, theirs; theirs.reorders(base) && theirs.reorders(mine) {
			clashes = append(clashes, "the order of the rules")
		}
	}
	// A rule that only the second list has goes after the one that it follows there.
	following, last := map[string][]string{}, ""
	for _, key := range second.keys {
		if first.has(key) {
			last = key
		} else {
			following[last] = append(following[last], key)
		}
	}
	order := following[""]
	for _, key := range first.keys {
		order = append(append(order, key), following[key]...)
	}
	for _, key := range order {
		from := mine
		if mine.texts[key] == base.texts[key] {
			from = theirs
		} else if theirs.texts[key] != base.texts[key] && theirs.texts[key] != mine.texts[key] {
			clashes = append(clashes, "the rule “"+cmp.Or(mine.rules[key].Name, theirs.rules[key].Name)+"”")
		}
		if from.has(key) {
			merged = append(merged, from.rules[key])
		}
	}
	return merged, clashes
}
