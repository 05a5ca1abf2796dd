package config

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// maxInline is the longest list of plain values that is written on one line.
const maxInline = 80

// YAML writes a File or a document so that Parse or Unmarshal reads it back the same. Hide its credentials first.
func YAML(value any) string {
	tree := jsonTree(marshal(value))
	tidy(tree)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	must(encoder.Encode(tree))
	must(encoder.Close())
	return text.String()
}

// tidy drops the quotes that a person would not have typed, and puts short lists on one line.
func tidy(node *yaml.Node) {
	if node.Tag == tagString && !needsQuotes(node.Value) {
		node.Style = 0
	}
	width := 0
	for _, entry := range node.Content {
		tidy(entry)
		width += len(entry.Value) + len(", ")
		if entry.Kind != yaml.ScalarNode || strings.Contains(entry.Value, "\n") {
			width += maxInline
		}
	}
	if node.Kind == yaml.SequenceNode && width <= maxInline {
		node.Style = yaml.FlowStyle
	}
}

// needsQuotes adds to the encoder's own judgement the texts that it would write and not read back.
func needsQuotes(text string) bool {
	return text == "<<" || jsonNumber.MatchString(text) || strings.TrimLeftFunc(text, unicode.IsSpace) != text ||
		strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
}
