package policy

import (
	"maps"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// schemaPart is what one subschema says about keys.
type schemaPart struct {
	// inPlace is the subschema and all that describe the same value through $ref, allOf, anyOf and their like.
	inPlace []*jsonschema.Schema

	// folded maps each folded property name to its declared spelling.
	folded map[string]string
}

func (s *Schema) index(sub *jsonschema.Schema) {
	if sub == nil || s.parts[sub] != nil {
		return
	}
	// Old drafts assert formats, and a validator stricter than the tool's own would refuse good calls.
	sub.Format = nil
	part := &schemaPart{inPlace: []*jsonschema.Schema{sub}, folded: map[string]string{}}
	s.parts[sub] = part
	for i := 0; i < len(part.inPlace); i++ {
		for _, next := range beside(part.inPlace[i]) {
			if next != nil && !slices.Contains(part.inPlace, next) {
				part.inPlace = append(part.inPlace, next)
			}
		}
	}
	for _, name := range slices.AppendSeq(slices.Clone(sub.Required), maps.Keys(sub.Properties)) {
		part.folded[fold(name)], s.names[name] = name, true
	}
	for _, next := range slices.Concat(part.inPlace, elements(sub), others(sub), slices.Collect(maps.Values(sub.Properties))) {
		s.index(next)
	}
}

// beside returns the subschemas that describe the same value as sub. Here and below, some are nil.
func beside(sub *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat([]*jsonschema.Schema{sub.Ref, sub.RecursiveRef, sub.If, sub.Then, sub.Else}, sub.AllOf, sub.AnyOf, sub.OneOf)
	if sub.DynamicRef != nil {
		all = append(all, sub.DynamicRef.Ref)
	}
	return slices.AppendSeq(all, maps.Values(sub.DependentSchemas))
}

// elements returns the subschemas that describe an array's elements.
func elements(sub *jsonschema.Schema) []*jsonschema.Schema {
	one, _ := sub.Items.(*jsonschema.Schema)
	tuple, _ := sub.Items.([]*jsonschema.Schema)
	return slices.Concat([]*jsonschema.Schema{one, sub.Items2020}, tuple, sub.PrefixItems)
}

// others returns the subschemas that describe an object's undeclared members.
func others(sub *jsonschema.Schema) []*jsonschema.Schema {
	additional, _ := sub.AdditionalProperties.(*jsonschema.Schema)
	return slices.AppendSeq([]*jsonschema.Schema{additional}, maps.Values(sub.PatternProperties))
}

// expand adds to into everything that describes the same value as one of subs. A subschema that the validator would
// reach by two ways is there twice.
func (s *Schema) expand(into []*jsonschema.Schema, subs ...*jsonschema.Schema) []*jsonschema.Schema {
	for _, sub := range subs {
		if sub != nil && len(into) <= maxWays {
			into = append(into, s.parts[sub].inPlace...)
		}
	}
	return into
}

// member returns the subschemas of an object's member, given those of the object.
func (s *Schema) member(subs []*jsonschema.Schema, key string) (below []*jsonschema.Schema) {
	for _, sub := range subs {
		if property := sub.Properties[key]; property != nil {
			below = s.expand(below, property)
		} else {
			below = s.expand(below, others(sub)...)
		}
	}
	return below
}

// element returns the subschemas of an array's elements, given those of the array.
func (s *Schema) element(subs []*jsonschema.Schema) (below []*jsonschema.Schema) {
	for _, sub := range subs {
		below = s.expand(below, elements(sub)...)
	}
	return below
}

// Where several branches of a schema recurse, the validator's work doubles with each level of the value.
const (
	maxSchemaWork = 4 << 20
	maxWays       = 1 << 14
)

// survey says what is wrong before the validator runs: a key that differs from a declared one only in letter case,
// or more work than the budget. It returns "" when nothing is.
func (s *Schema) survey(value *node, subs []*jsonschema.Schema, budget *int) string {
	if *budget -= len(subs) * (1 + len(value.kids)); *budget < 0 || len(subs) > maxWays {
		return "the value is too large or too deeply nested to check"
	}
	var below []*jsonschema.Schema
	for i := range value.kids {
		kid := &value.kids[i]
		if value.kind == kindObject {
			if declared := s.respelling(subs, kid.key); declared != "" {
				return "a key differs from " + declared + " only in letter case"
			}
		}
		switch {
		case len(kid.kids) == 0:
			continue
		case value.kind == kindObject:
			below = s.member(subs, kid.key)
		case below == nil:
			below = s.element(subs)
		}
		if fault := s.survey(kid, below, budget); fault != "" {
			return fault
		}
	}
	return ""
}

// respelling returns the declared name that an undeclared key spells in another case, or "".
func (s *Schema) respelling(subs []*jsonschema.Schema, key string) string {
	if slices.ContainsFunc(subs, func(sub *jsonschema.Schema) bool {
		return sub.Properties[key] != nil || slices.Contains(sub.Required, key)
	}) {
		return ""
	}
	for _, sub := range subs {
		if declared := s.parts[sub].folded[fold(key)]; declared != "" {
			return declared
		}
	}
	return ""
}

// lacks reports whether the schema lists the properties at some step of the path, and that step is not among them.
func (s *Schema) lacks(p path) bool {
	if s == nil {
		return false
	}
	subs := s.parts[s.root].inPlace
	for _, step := range p {
		if step == anyStep || isIndex(step) {
			subs = s.element(subs)
			continue
		}
		listed := slices.ContainsFunc(subs, func(sub *jsonschema.Schema) bool { return sub.Properties != nil })
		if subs = s.member(subs, step); listed && len(subs) == 0 {
			return true
		}
	}
	return false
}

func isIndex(step string) bool {
	_, err := strconv.ParseUint(step, 10, 31)
	return err == nil
}
