package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	maxName  = 64
	maxLabel = 200
	maxEmail = 254
)

// namePattern leaves out the double underscore, which separates a source's name from a tool's.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9]+((-+|_)[A-Za-z0-9]+)*$`)

// World is a whole workspace as it stands, or as it would after a change.
type World struct {
	Docs map[Ref]Doc

	// Tools has the tools of each source that could be listed, by the source's name.
	Tools map[string][]*source.Tool

	// Compiled has the lists of rules that need not be compiled again. It may be nil.
	Compiled map[Ref]*policy.Rules
	Senders
}

// Senders is what the deployment can send notes through, beside webhooks.
type Senders struct {
	Mail, Slack bool
}

// NewWorld returns a workspace of these documents, with no tools known.
func NewWorld(docs ...Doc) *World {
	w := &World{Docs: make(map[Ref]Doc, len(docs)), Tools: map[string][]*source.Tool{}}
	for _, doc := range docs {
		w.Docs[doc.Ref()] = doc
	}
	return w
}

// Settings returns the workspace's settings, or the defaults.
func (w *World) Settings() *Workspace {
	if settings, ok := w.Docs[Settings].(*Workspace); ok {
		return settings
	}
	return new(Workspace)
}

// Refs returns the name of everything, in the order of a file's sections and then by name.
func (w *World) Refs() []Ref {
	order := func(r Ref) int { return slices.IndexFunc(sections, func(s section) bool { return s.kind == r.Kind }) }
	return slices.SortedFunc(maps.Keys(w.Docs), func(a, b Ref) int {
		return cmp.Or(order(a)-order(b), strings.Compare(a.Name, b.Name))
	})
}

// Validate returns every error and warning of the things named.
func (w *World) Validate(refs ...Ref) []Problem { return w.validate(refs, false) }

// Review is Validate for things that were valid when they were saved. It leaves out the checks that take long
// and that nothing else bears on, such as reading an OpenAPI document.
func (w *World) Review(refs ...Ref) []Problem { return w.validate(refs, true) }

func (w *World) validate(refs []Ref, saved bool) []Problem {
	v := &validator{World: w, saved: saved, names: map[Kind][]string{}, groups: map[string]bool{}, users: []*policy.User{}}
	for _, ref := range w.Refs() {
		v.names[ref.Kind] = append(v.names[ref.Kind], ref.Name)
		if user, ok := w.Docs[ref].(*User); ok {
			v.users = append(v.users, user.Policy(""))
			for _, group := range user.Groups {
				v.groups[strings.ToLower(group)] = true
			}
		}
	}
	for _, v.ref = range refs {
		if doc := w.Docs[v.ref]; doc != nil {
			if doc.validate(v); !saved {
				v.literalVariables(doc)
			}
		}
	}
	return v.problems
}

// validator gathers the problems of one document after another.
type validator struct {
	*World
	saved    bool
	names    map[Kind][]string
	users    []*policy.User
	groups   map[string]bool
	ref      Ref
	problems []Problem
}

func (v *validator) fail(field, format string, args ...any) {
	v.problems = append(v.problems, Problem{Ref: v.ref, Field: field, Message: fmt.Sprintf(format, args...)})
}

func (v *validator) warn(field, format string, args ...any) {
	v.fail(field, format, args...)
	v.problems[len(v.problems)-1].Warning = true
}

// suggest is left out once no error could list the problem, because it compares with every valid name.
func (v *validator) suggest(name string, valid []string) string {
	if len(v.problems) > maxDetails {
		return ""
	}
	return suggest(name, valid)
}

// CheckName says why a text cannot name a workspace, an agent, a source or a server.
func CheckName(name string) string {
	switch {
	case name == "":
		return "is missing"
	case len(name) > maxName || !namePattern.MatchString(name):
		return fmt.Sprintf("%s must be at most %d letters and digits, which hyphens and single underscores may separate", quote(name), maxName)
	}
	return ""
}

func (v *validator) name(name string) {
	if message := CheckName(name); message != "" {
		v.fail("name", "%s", message)
	}
}

func (v *validator) label(field, text string) {
	// Some scripts, and emoji, are written with joiners.
	invisible := func(r rune) bool { return !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r) }
	if utf8.RuneCountInString(text) > maxLabel || strings.ContainsFunc(text, invisible) {
		v.fail(field, "must be one line of at most %d visible characters", maxLabel)
	}
}

func (v *validator) email(field, address string) {
	parsed, err := mail.ParseAddress(address)
	if err != nil || parsed.Address != address || len(address) > maxEmail ||
		strings.ContainsFunc(address, func(r rune) bool { return !unicode.IsPrint(r) }) {
		v.fail(field, "%s must be one email address, such as admin@example.com", quote(address))
	}
}

// oneOf accepts the empty value too, which stands for the default.
func oneOf[T ~string](v *validator, field string, value T, valid ...T) {
	if value == "" || slices.Contains(valid, value) {
		return
	}
	choices := make([]string, len(valid))
	for i, choice := range valid {
		choices[i] = string(choice)
	}
	v.fail(field, "unknown value %s%s", quote(string(value)), suggest(string(value), choices))
}

func (v *validator) behaviour(field string, value policy.Behaviour) {
	oneOf(v, field, value, policy.BehaviourRead, policy.BehaviourWrite, policy.BehaviourDelete)
}

func (v *validator) exists(field string, kind Kind, name string) {
	if v.Docs[kind.Ref(name)] != nil {
		return
	}
	v.fail(field, "there is no %s %s%s", kind, quote(name), v.suggest(name, v.names[kind]))
}

func (v *validator) owner(email string) {
	if email != "" {
		v.exists("owner", KindUser, email)
	}
}

func (v *validator) groupNames(groups []string) {
	for i, group := range groups {
		v.label(index("groups", i), group)
		if group == "" || group != strings.TrimSpace(group) || strings.HasPrefix(group, "group:") {
			v.fail(index("groups", i), "must be a group's name alone, such as finance")
		}
	}
}

// toolRefs warns of entries that match nothing, because a misspelt one would guard nothing.
func (v *validator) toolRefs(field string, refs []policy.ToolRef) {
	for i, ref := range refs {
		at := index(field, i)
		if ref.Source == "" || ref.Tool == "" {
			v.fail(at, `needs both source and tool; "*" stands for any`)
			continue
		}
		if ref.Source == flow.Source {
			v.matchesName(child(at, "tool"), ref.Tool, KindWorkflow, v.names[KindWorkflow])
			continue
		}
		sources := slices.DeleteFunc(slices.Clone(v.names[KindSource]), func(name string) bool { return !policy.Wildcard(ref.Source, name) })
		if len(sources) == 0 {
			v.warn(child(at, "source"), "%s matches no source%s", quote(ref.Source), v.suggest(ref.Source, v.names[KindSource]))
			continue
		}
		v.matchesTool(child(at, "tool"), ref.Tool, sources, ref.Matches)
	}
}

// matchesTool warns when the sources' tools are all known, and none matches.
func (v *validator) matchesTool(field, pattern string, sources []string, matches func(source, tool string) bool) {
	var all []string
	for _, name := range sources {
		tools, listed := v.Tools[name]
		if !listed {
			return
		}
		for _, tool := range tools {
			if matches(name, tool.Name) {
				return
			}
			all = append(all, tool.Name)
		}
	}
	v.warn(field, "%s matches no tool%s", quote(pattern), v.suggest(pattern, all))
}

// literalVariables warns of a ${NAME} in a command or an address, where it is not replaced.
func (v *validator) literalVariables(doc Doc) {
	texts := Hide(doc).URLs()
	if s, ok := doc.(*Source); ok && s.MCP != nil {
		texts = append(texts, s.MCP.Command...)
	}
	if match := variable.FindString(strings.Join(texts, " ")); match != "" {
		v.warn("", "%s is taken literally: only credential fields, such as headers and env, read the environment", quote(match))
	}
}
