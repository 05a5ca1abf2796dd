package config

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/internal/fault"
)

// MaxFileSize bounds a configuration file, and each file that it names.
const MaxFileSize = 16 << 20

var (
	// variable is ${NAME}, or $${ for a literal ${.
	variable = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}`)

	invalidText = fault.New(fault.Malformed, "malformed", "The configuration holds text that is not UTF-8, or a value that is not JSON.")
	tooLarge    = fault.New(fault.TooLarge, "too_large", "A configuration file may have at most %d MiB.", MaxFileSize>>20)
)

// Input is a configuration file with all that it refers to. Whoever sends it fills in Env and Files:
// the server reads neither its own environment nor its own disk for a file.
type Input struct {
	Name  string            `json:"name,omitempty" doc:"What errors call the file."`
	Text  string            `json:"text" doc:"YAML or JSON."`
	Env   map[string]string `json:"env,omitempty" doc:"The value of each ${NAME} in a credential field."`
	Files map[string]string `json:"files,omitempty" doc:"The content of each openapi.file."`
}

// Parsed is a file that has been read, with the place of everything in it.
type Parsed struct {
	File

	// Problems are the values that could not be read. The documents lack them, and must not be saved.
	Problems []fault.Detail

	name  string
	lines map[string]int
	paths map[Ref]string
	docs  []Doc
}

// Docs returns everything in the file. Of things with one name, which is a problem, it has the first.
func (p *Parsed) Docs() []Doc { return p.docs }

// Parse reads a configuration file. It returns an error only when nothing can be read; see [Parsed.Problems].
func Parse(in Input) (*Parsed, error) {
	return parse(in.Name, in.Text, lookup(in.Env), lookup(in.Files))
}

func lookup(values map[string]string) func(string) string {
	return func(name string) string { return values[name] }
}

func parse(name, text string, env, file func(string) string) (*Parsed, error) {
	p := &Parsed{name: name, paths: map[Ref]string{}}
	if err := p.decode(text, &p.File); err != nil {
		return nil, err
	}
	for path, doc := range p.places() {
		ref := doc.Ref()
		if first, twice := p.paths[ref]; twice {
			p.fail(path, "the "+string(ref.Kind)+" "+quote(ref.Name)+" is already at "+first)
		} else {
			p.paths[ref], p.docs = path, append(p.docs, doc)
		}
		p.complete(doc, path, env, file)
	}
	return p, nil
}

// ParseDoc reads one document, which is named as ref unless it says otherwise. It has no variables and no files.
func ParseDoc(ref Ref, text string) (Doc, error) {
	doc, p := ref.Kind.New(), new(Parsed)
	if ref != Settings {
		reflect.ValueOf(doc).Elem().Field(0).SetString(ref.Name)
	}
	if err := p.decode(text, doc); err != nil {
		return nil, err
	}
	if p.complete(doc, "", lookup(nil), lookup(nil)); len(p.Problems) > 0 {
		return nil, Invalid(p.Problems)
	}
	return doc, nil
}

// Unmarshal reads YAML or JSON into what into points at, such as one document or a list of rules, as strictly as Parse.
func Unmarshal(name, text string, into any) error {
	p := &Parsed{name: name}
	if err := p.decode(text, into); err != nil {
		return err
	}
	if len(p.Problems) > 0 {
		return Invalid(p.Problems)
	}
	return nil
}

func (p *Parsed) decode(text string, into any) error {
	if len(text) > MaxFileSize {
		return tooLarge
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	var tree *yaml.Node
	problem := notUTF8(text)
	if problem == nil {
		tree, problem = readTree(text)
	}
	if problem == nil && tree == nil {
		problem = &fault.Detail{Message: "is empty"}
	}
	if problem != nil {
		problem.File = p.name
		return Invalid([]fault.Detail{*problem})
	}
	d := &decoder{text: text, lines: map[string]int{}}
	d.value(tree, "", reflect.ValueOf(into).Elem())
	p.lines, p.Problems = d.lines, d.problems
	for i := range p.Problems {
		p.Problems[i].File = p.name
	}
	if d.expanded > maxExpanded {
		return Invalid(p.Problems)
	}
	return nil
}

func notUTF8(text string) *fault.Detail {
	if utf8.ValidString(text) {
		return nil
	}
	line := slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) })
	return &fault.Detail{Line: line + 1, Message: "is not UTF-8; save the file as UTF-8"}
}

// bareVariable is a whole credential in the form that a shell would expand.
var bareVariable = regexp.MustCompile(`^(?:\w+ )?\$([A-Z][A-Z_]+[0-9]?)$`)

// complete fills in what a document takes from outside the file.
func (p *Parsed) complete(doc Doc, path string, env, file func(string) string) {
	eachSecret(doc, func(s secret) string {
		if name := bareVariable.FindStringSubmatch(s.value); name != nil {
			p.fail(child(path, s.path), "a variable is written with braces, as ${"+name[1]+"}")
		}
		return variable.ReplaceAllStringFunc(s.value, func(match string) string {
			if match == "$${" {
				return "${"
			}
			name := match[2 : len(match)-1]
			value := env(name)
			if value == "" {
				p.fail(child(path, s.path), "the environment variable "+quote(name)+" is not set, or is empty")
			}
			return cmp.Or(value, match)
		})
	})
	source, ok := doc.(*Source)
	if !ok || source.OpenAPI == nil || source.OpenAPI.File == "" {
		return
	}
	api := source.OpenAPI
	if api.Document != "" {
		p.fail(child(path, "openapi.file"), "give either file or document, not both")
	} else if api.Document = file(api.File); api.Document == "" {
		p.fail(child(path, "openapi.file"), "the file "+quote(api.File)+" is empty or cannot be read")
	}
	api.File = ""
}

func (p *Parsed) fail(path, message string) {
	p.Problems = append(p.Problems, p.at(path, message))
}

func (p *Parsed) at(path, message string) fault.Detail {
	known := path
	for known != "" && p.lines[known] == 0 {
		known = parent(known)
	}
	return fault.Detail{File: p.name, Line: p.lines[known], Field: path, Message: message}
}

// Names reports whether the file gives a top-level field of a thing, even as empty or false.
func (p *Parsed) Names(ref Ref, field string) bool { return p.lines[child(p.paths[ref], field)] > 0 }

// Locate gives a problem its place in the file. A problem of something that is not in the file names that thing.
func (p *Parsed) Locate(problem Problem) fault.Detail {
	if path, ok := p.paths[problem.Ref]; ok {
		return p.at(child(path, problem.Field), problem.Message)
	}
	return problem.Detail()
}

// Errors returns the values that could not be read together with the validator's errors, by line.
// It leaves out those that only follow from a value that could not be read.
func (p *Parsed) Errors(problems []Problem) []fault.Detail {
	unread, incomplete := map[string]bool{}, map[string]bool{}
	for _, problem := range p.Problems {
		unread[problem.Field], incomplete[parent(problem.Field)] = true, true
	}
	details := slices.Clone(p.Problems)
	for _, problem := range problems {
		detail := p.Locate(problem)
		missing, within := p.lines[detail.Field] == 0, parent(detail.Field)
		follows := unread[detail.Field] || missing && (unread[within] || incomplete[within] && strings.Contains(within, "."))
		if !problem.Warning && !follows {
			details = append(details, detail)
		}
	}
	slices.SortStableFunc(details, func(a, b fault.Detail) int { return a.Line - b.Line })
	return details
}

// Validate checks a file by itself, as if it were applied to an empty workspace whose sources cannot be reached.
// The world is what that would make, and the details are warnings.
func Validate(in Input) (*World, []fault.Detail, error) {
	p, err := Parse(in)
	if err != nil {
		return nil, nil, err
	}
	for _, doc := range p.Docs() {
		Normalise(doc)
		eachSecret(doc, func(s secret) string { return strings.ReplaceAll(s.value, Kept, Unset) })
	}
	world := NewWorld(p.Docs()...)
	world.Senders = Senders{Mail: true, Slack: true}
	problems := world.Validate(world.Refs()...)
	if errs := p.Errors(problems); len(errs) > 0 {
		return nil, nil, Invalid(errs)
	}
	warnings := make([]fault.Detail, len(problems))
	for i, problem := range problems {
		warnings[i] = p.Locate(problem)
	}
	return world, warnings, nil
}
