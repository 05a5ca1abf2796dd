package config

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/holdpoint/holdpoint/policy"
)

// Kept stands in for a credential wherever a document is shown. Saved again, it keeps the stored value.
const Kept = "<stored>"

// secret is one credential in a document.
type secret struct {
	value string

	// path is its field, as in rules[2].actions[0].webhook.url. shape leaves out the indexes, and
	// key has names in their place, so that it stays the same when a list is reordered.
	path, shape, key string

	// destination is every address and command that settles where the credential goes.
	destination string
}

func (s secret) in(name string) secret {
	s.path, s.shape, s.key = child(s.path, name), child(s.shape, name), child(s.key, name)
	return s
}

// eachSecret replaces each credential that a document has with what visit returns. It writes only what
// changes, so a visit that changes nothing may read a snapshot's document, which every request shares.
func eachSecret(doc Doc, visit func(secret) string) {
	seen := map[string]int{}
	walk(reflect.ValueOf(doc), secret{}, false, func(s secret) string {
		seen[s.key]++
		s.key += "#" + strconv.Itoa(seen[s.key])
		return visit(s)
	})
}

func walk(v reflect.Value, at secret, hidden bool, visit func(secret) string) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && !v.IsNil():
		walk(v.Elem(), at, hidden, visit)
	case kind == reflect.Struct:
		walkStruct(v, at, visit)
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			entry := at
			entry.path, entry.key = index(at.path, i), at.key+"["+identify(v.Index(i))+"]"
			walk(v.Index(i), entry, hidden, visit)
		}
	case kind == reflect.Map && hidden:
		values := v.Interface().(map[string]string)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if entry := at.in(name); values[name] != "" {
				entry.value = values[name]
				if next := visit(entry); next != entry.value {
					values[name] = next
				}
			}
		}
	case kind == reflect.String && hidden && v.Len() > 0:
		at.value = v.String()
		if next := visit(at); next != at.value {
			v.SetString(next)
		}
	}
}

// walkStruct visits addresses first, because an address may itself be a credential, and binds the rest to them.
func walkStruct(v reflect.Value, at secret, visit func(secret) string) {
	fields := fieldsOf(v.Type())
	hidden := func(f field) bool {
		return f.Tag.Get("secret") == "true" || v.Type() == reflect.TypeFor[policy.Webhook]()
	}
	bound := at
	for _, f := range fields {
		if isAddress(f) {
			walk(v.FieldByIndex(f.Index), at.in(f.name), hidden(f), visit)
			bound.destination += string(marshal(v.FieldByIndex(f.Index).Interface()))
		}
	}
	for _, f := range fields {
		entry := bound.in(f.name)
		if source, ok := v.Addr().Interface().(*Source); ok && f.Name == "Auth" {
			// The token endpoint may be discovered from the source.
			entry.destination += string(marshal(source.Spec.URLs()))
		}
		if !isAddress(f) {
			walk(v.FieldByIndex(f.Index), entry, hidden(f), visit)
		}
	}
}

func isAddress(f field) bool {
	return strings.HasSuffix(f.Name, "URL") || f.Name == "Command" || f.Name == "Dir" ||
		f.Name == "Webhook" && f.Type.Kind() == reflect.String
}

// identify returns what tells an entry of a list from the others.
func identify(entry reflect.Value) string {
	if rule, ok := entry.Interface().(policy.Rule); ok && rule.Name == "" {
		return string(marshal(rule.Match))
	}
	if entry.Kind() == reflect.Struct && entry.FieldByName("Name").IsValid() {
		return entry.FieldByName("Name").String()
	}
	return ""
}

func secretsOf(doc Doc) (all []secret) {
	if doc != nil {
		eachSecret(doc, func(s secret) string {
			all = append(all, s)
			return s.value
		})
	}
	return all
}

// Hide returns a copy of a document with Kept in place of each credential.
func Hide[D Doc](doc D) D {
	hidden := Clone(doc)
	eachSecret(hidden, func(secret) string { return Kept })
	return hidden
}

// HideChanges is Hide, but marks each credential that is not that of stored, which may be nil.
func HideChanges(doc, stored Doc) Doc {
	before := map[string]string{}
	for _, s := range secretsOf(stored) {
		before[s.key] = s.value
	}
	hidden := Clone(doc)
	eachSecret(hidden, func(s secret) string {
		if before[s.key] == s.value {
			return Kept
		}
		return "<new value>"
	})
	return hidden
}

// KeepSecrets replaces each Kept in doc with the credential of stored, which may be nil.
// A credential is kept only for the destination that it was given for, so nobody can redirect one.
func KeepSecrets(doc, stored Doc) (problems []Problem) {
	byKey, byShape, wanted := map[string]secret{}, map[string][]secret{}, map[string]int{}
	for _, s := range secretsOf(stored) {
		byKey[s.key], byShape[s.shape] = s, append(byShape[s.shape], s)
	}
	for _, s := range secretsOf(doc) {
		wanted[s.shape]++
	}
	eachSecret(doc, func(s secret) string {
		if s.value != Kept {
			if strings.Contains(s.value, Kept) {
				problems = append(problems, Problem{Ref: doc.Ref(), Field: s.path, Message: Kept + " stands for the whole value, with nothing beside it"})
			}
			return s.value
		}
		old, found := byKey[s.key]
		if alike := byShape[s.shape]; len(alike) == 1 && wanted[s.shape] == 1 {
			old, found = alike[0], true // Its rule or tool may have been renamed.
		}
		message := "has no stored value; give it, in a file as ${NAME}"
		if found && old.destination == s.destination {
			return old.value
		} else if found {
			message = "must be given again, because the address or command that it goes to has changed"
		}
		problems = append(problems, Problem{Ref: doc.Ref(), Field: s.path, Message: message})
		return Kept
	})
	return problems
}

// DroppedSecrets warns of each credential of stored that doc has no place for.
func DroppedSecrets(doc, stored Doc) (problems []Problem) {
	shapes := map[string]bool{}
	for _, s := range secretsOf(doc) {
		shapes[s.shape] = true
	}
	for _, s := range secretsOf(stored) {
		if !shapes[s.shape] {
			shapes[s.shape] = true
			problems = append(problems, Problem{
				Ref: doc.Ref(), Field: s.shape, Warning: true,
				Message: "is left out, which removes the stored credential; " + quote(Kept) + " would keep it",
			})
		}
	}
	return problems
}
