package policy

import "github.com/go-json-experiment/json/jsontext"

// The signatures below have no bodies yet. Each one panics until its own file replaces it.

type (
	Rules  struct{}
	Schema struct{}
	Shape  struct{}

	// Shown is what an approver sees of the arguments.
	Shown struct {
		JSON      jsontext.Value `json:"json"`
		Hidden    []string       `json:"hidden,omitempty"`
		Cut       []string       `json:"cut,omitempty"`
		Invisible []string       `json:"invisible,omitempty"`
	}

	// Known is what a list of rules is checked against.
	Known struct {
		Workspace *Workspace
		Owner     string
		Users     []*User
		Sources   []KnownSource
	}

	// KnownSource is a source that the list covers. Unreachable means that its tools are not known.
	KnownSource struct {
		Name        string
		Tools       []*Tool
		Unreachable bool
	}
)

func (Problems) Error() string                                                { panic("pending") }
func (Rule) Sentence() string                                                 { panic("pending") }
func (Hold) Validate() Problems                                               { panic("pending") }
func Compile(rules []Rule) (*Rules, error)                                    { panic("pending") }
func Lint(rules *Rules, known Known) (errs, warnings Problems)                { panic("pending") }
func CompileSchema(schema jsontext.Value) (*Schema, error)                    { panic("pending") }
func (*Schema) Validate(value jsontext.Value) error                           { panic("pending") }
func Evaluate(call *Call, facts Facts) Decision                               { panic("pending") }
func Reachable(call *Call) bool                                               { panic("pending") }
func (*Shape) Apply(result jsontext.Value) (jsontext.Value, error)            { panic("pending") }
func Preview(arguments jsontext.Value) (Shown, error)                         { panic("pending") }
func PreviewUncut(arguments jsontext.Value) (Shown, error)                    { panic("pending") }
func Canonical(value jsontext.Value) (jsontext.Value, error)                  { panic("pending") }
func MergePatch(target, patch jsontext.Value) (jsontext.Value, error)         { panic("pending") }
func Diff(before, after jsontext.Value) ([]string, error)                     { panic("pending") }
func FillForm(arguments, form, values jsontext.Value) (jsontext.Value, error) { panic("pending") }
