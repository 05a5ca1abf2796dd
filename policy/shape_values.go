package policy

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// distinctive is the length from which a value is looked for inside other text. Shorter ones turn up everywhere.
const distinctive = 4

// leaves appends the strings and numbers in a value.
func (n *node) leaves(texts []string) []string {
	if (n.kind == kindString || n.kind == kindNumber) && n.text() != RedactedMark {
		return append(texts, n.text())
	}
	for i := range n.kids {
		texts = n.kids[i].leaves(texts)
	}
	return texts
}

// replacerOf replaces each distinctive value, as it is or as JSON writes it. It is nil when there is none.
func replacerOf(values []string, with string) *strings.Replacer {
	var forms []string
	for _, value := range values {
		if len(value) >= distinctive {
			quoted := quote(nil, value)
			forms = append(forms, value, string(quoted[1:len(quoted)-1]))
		}
	}
	if len(forms) == 0 {
		return nil
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, with)
	}
	if len(pairs) == 2 {
		// For a single pattern the library builds tables in time quadratic in its length; a repeat gets the trie.
		pairs = append(pairs, pairs...)
	}
	return strings.NewReplacer(pairs...)
}

// scrub takes redacted values out of the other strings and numbers, and removes members whose keys hold one.
func scrub(n *node, values *strings.Replacer) {
	switch {
	case values == nil:
	case n.kind == kindString || n.kind == kindNumber:
		text := n.text()
		switch scrubbed := values.Replace(text); {
		case scrubbed == text || text == RedactedMark:
		case n.kind == kindNumber:
			*n = stringNode(n.key, RedactedMark)
		default:
			*n = stringNode(n.key, scrubbed)
		}
	default:
		n.filter(func(_ int, kid *node) bool {
			scrub(kid, values)
			return values.Replace(kid.key) == kid.key
		})
	}
}

// field returns the last name in the path, folded, or "".
func (p path) field() (name string) {
	for _, step := range p {
		if step != anyStep && !isIndex(step) {
			name = fold(step)
		}
	}
	return name
}

// holdsFragment reports whether a string quotes a piece of JSON with one of the fields in it, as error messages and
// cut-off bodies do. No path can be followed through it.
func holdsFragment(n *node, fields []string) bool {
	if n.kind != kindString || !strings.Contains(n.raw, `\`) {
		return false
	}
	text := strings.ReplaceAll(fold(n.text()), `\`, "")
	return slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(text, `"`+field+`":`) })
}

// mentions finds the names of removed fields, and their values, in text that is not JSON.
type mentions struct {
	names  []string
	values *strings.Replacer

	// words are the short names and values, which count only when they stand alone.
	words map[string]bool
}

func newMentions(fields, values []string) *mentions {
	m := &mentions{values: replacerOf(values, ""), words: map[string]bool{}}
	for _, field := range fields {
		// A path with no name in it is mentioned by every text.
		if name := squash(field); name == "" || len(name) >= distinctive {
			m.names = append(m.names, name)
		} else {
			m.words[name] = true
		}
	}
	for _, value := range values {
		if len(value) < distinctive {
			m.words[fold(value)] = true
		}
	}
	return m
}

func (m *mentions) in(text string) bool {
	squashed := squash(text)
	if slices.ContainsFunc(m.names, func(name string) bool { return strings.Contains(squashed, name) }) ||
		(m.values != nil && m.values.Replace(text) != text) {
		return true
	}
	for word := range strings.FieldsFuncSeq(fold(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if m.words[word] {
			return true
		}
	}
	return false
}
