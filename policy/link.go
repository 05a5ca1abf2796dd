package policy

import "github.com/go-json-experiment/json/jsontext"

// FillLink returns the link of a hold outside a rule, built from an object of values, or "" when it cannot be built.
func (h Hold) FillLink(values jsontext.Value) string {
	root, err := parseObject(values)
	if err != nil || h.Link == "" {
		return ""
	}
	return fillLink(h.Link, &root)
}
