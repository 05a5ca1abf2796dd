package approvals

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/portal/schemaform"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
)

// maxNesting is how many levels are shown as fields. What lies deeper is shown as JSON.
const maxNesting = 3

// argument is one labelled value of a preview.
type argument struct {
	label, description string

	// key is set when the label is the schema's title, so that a title cannot disguise an argument.
	key string

	// text is the value unless it has members. literal says that it is JSON and not a string's own text.
	text    string
	literal bool
	members []argument
	isList  bool
	marks   []mark
}

// mark says that an argument is not simply what the agent sent.
type mark struct {
	tone  ui.Tone
	label string

	// exact holds the marked paths, and along those that lead to them as well.
	exact, along map[string]bool
}

func newMark(tone ui.Tone, label string, paths []string) mark {
	m := mark{tone: tone, label: label, exact: map[string]bool{}, along: schemaform.Along(paths)}
	for _, path := range paths {
		m.exact[path] = true
	}
	return m
}

type marks []mark

func (g shown) arguments() []argument {
	return marks{
		newMark(ui.Warning, "Edited", g.Edited), newMark(ui.Info, "Set by a rule", g.Changed),
		newMark(ui.Neutral, "Secret hidden", g.Hidden), newMark(ui.Warning, "Cut short", g.Cut),
		newMark(ui.Danger, "Invisible characters", g.Invisible),
	}.members(g.Preview, schemaform.Parse(g.tool.InputSchema), "", 1)
}

func (all marks) members(container jsontext.Value, schema *schemaform.Schema, parent string, depth int) []argument {
	var arguments []argument
	items := schema.Items()
	for i, member := range schemaform.Members(container) {
		a, key, own := argument{}, strconv.Itoa(i), items
		if container.Kind() == '{' {
			key, own = member.Key, schema.Property(member.Key)
			a.label, a.description = own.Label(key), own.Description
			if a.label != ui.Words(key) {
				a.key = key
			}
		}
		path := schemaform.Path(parent, key)
		if depth < maxNesting {
			a.members, a.isList = all.members(member.Value, own, path, depth+1), member.Value.Kind() == '['
		}
		if a.members == nil {
			a.text, a.literal = schemaform.Text(member.Value), member.Value.Kind() != '"'
			if a.text == "" {
				a.text, a.literal = `""`, true
			}
		}
		for _, m := range all {
			if m.exact[path] || a.members == nil && m.along[path] {
				a.marks = append(a.marks, m)
			}
		}
		arguments = append(arguments, a)
	}
	return arguments
}
