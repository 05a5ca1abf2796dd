package flow

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"
)

const (
	maxExpression = 4096
	maxCost       = 1_000_000

	mixHint = "; arithmetic does not mix whole and decimal numbers, so write double(n) * 1.2"
)

var arithmetic = []string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("input", cel.DynType), cel.Variable("steps", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("item", cel.DynType), cel.Variable("index", cel.IntType),
		cel.Variable("run.id", cel.StringType), cel.Variable("run.user", cel.StringType),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ParserExpressionSizeLimit(maxExpression),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		ext.Strings(),
	)
})

// Expression is compiled CEL.
type Expression struct {
	source  string
	program cel.Program

	// steps are the nodes whose outputs it reads.
	steps      []string
	readsInput bool

	// path is set when the expression only names a value, which is then copied byte for byte.
	path []string

	// computes says that it has arithmetic.
	computes bool
}

// EvalError says why an expression has no value. CEL's own words can quote data, so they are left out.
type EvalError struct{ Source, Why string }

func (e *EvalError) Error() string { return fmt.Sprintf("the expression %.200q %s", e.Source, e.Why) }

func (c *compiler) expression(field, source string, seen sight) *Expression {
	e := &Expression{source: source}
	env, err := environment()
	if err != nil {
		c.fail(field, "%v", err)
		return e
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		why := strings.TrimSuffix(issues.Errors()[0].Message, " (in container '')")
		if strings.HasSuffix(why, "'(int, double)'") || strings.HasSuffix(why, "'(double, int)'") {
			why += mixHint
		}
		c.fail(field, "in %.80q: %s", source, why)
		return e
	}
	tree := ast.NavigateAST(checked.NativeRep())
	for _, part := range ast.MatchDescendants(tree, ast.AllMatcher()) {
		if why := c.reads(e, part, seen); why != "" {
			c.fail(field, "in %.80q: %s", source, why)
		}
		if path := pathOf(part); len(path) == 2 && path[0] == "input" && !isBound(part, "input") && c.input.lacks(path[1]) {
			c.Warnings = append(c.Warnings, c.problem(field, "in %.80q: the input schema does not declare %.80q", source, path[1]))
		}
		e.readsInput = e.readsInput || strings.TrimPrefix(part.AsIdent(), ".") == "input"
		e.computes = e.computes || slices.Contains(arithmetic, part.AsCall().FunctionName())
	}
	e.path = pathOf(tree)
	if e.program, err = env.Program(checked, cel.CostLimit(maxCost)); err != nil {
		c.fail(field, "in %.80q: %v", source, err)
	}
	return e
}

// reads notes what one part of an expression reads, or says why it may not.
func (c *compiler) reads(e *Expression, part ast.NavigableExpr, seen sight) string {
	// CEL counts a function's cost after it has run, and these can exhaust memory in one call.
	if name := part.AsCall().FunctionName(); name == "replace" || name == "join" || name == "format" {
		return name + " cannot be used here; a script node can do it"
	}
	switch name := part.AsIdent(); {
	case name == "" || isBound(part, name):
	case (name == "item" || name == "index") && !seen.inLoop:
		return name + " exists only inside a for_each"
	case name == "steps":
		parent, _ := part.Parent()
		if parent == nil || parent.Kind() != ast.SelectKind {
			return "name a node, as in steps.lookup"
		}
		id := parent.AsSelect().FieldName()
		if e.steps = append(e.steps, id); !c.ids[id] {
			return fmt.Sprintf("there is no node %q", id)
		} else if !seen.steps[id] {
			return fmt.Sprintf("%q cannot have run by then, or is inside a for_each", id)
		}
	}
	return ""
}

// isBound reports whether a macro around the part has a variable of that name.
func isBound(part ast.NavigableExpr, name string) bool {
	for parent, ok := part.Parent(); ok; parent, ok = parent.Parent() {
		if loop := parent.AsComprehension(); parent.Kind() == ast.ComprehensionKind && loop.IterVar() == name && loop.IterRange().ID() != part.ID() {
			return true
		}
		part = parent
	}
	return false
}

func pathOf(e ast.Expr) []string {
	if name := e.AsIdent(); name == "input" || name == "item" || name == "steps" {
		return []string{name}
	}
	if e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly() {
		if path := pathOf(e.AsSelect().Operand()); path != nil {
			return append(path, e.AsSelect().FieldName())
		}
	}
	return nil
}

// Scope is what expressions read.
type Scope struct {
	RunID, User string
	Item        *Value
	Index       int

	// Input is called only for an expression that reads the run's input.
	Input func() (*Value, error)

	// Step returns a node's output, or nil if the node has not run.
	Step func(id string) (*Value, error)
}

const (
	whyMissing = "reads a value that is missing"
	whyMisfit  = "met a value that is not of the type, form or precision that it expects"
)

func (e *Expression) eval(scope *Scope) (ref.Val, error) {
	steps := make(map[string]any, len(e.steps))
	for _, id := range e.steps {
		output, err := scope.Step(id)
		if err != nil {
			return nil, err
		} else if output != nil {
			steps[id] = output.cel()
		}
	}
	var input *Value
	if e.readsInput {
		var err error
		if input, err = scope.Input(); err != nil {
			return nil, err
		}
	}
	out, _, err := e.program.Eval(map[string]any{
		"input": input.cel, "item": scope.Item.cel, "index": scope.Index, "steps": steps, "run.id": scope.RunID, "run.user": scope.User,
	})
	_, costly := errors.AsType[interpreter.EvalCancelledError](err)
	switch {
	case err == nil:
		return out, nil
	case costly:
		return nil, &EvalError{e.source, "takes too much work on this data"}
	case strings.HasPrefix(err.Error(), "no such key"):
		return nil, &EvalError{e.source, whyMissing}
	case e.computes && strings.HasPrefix(err.Error(), "no such overload"):
		return nil, &EvalError{e.source, whyMisfit + mixHint}
	}
	return nil, &EvalError{e.source, whyMisfit}
}

// Holds evaluates a condition. Its error is an *EvalError, or one from the scope.
func (e *Expression) Holds(scope *Scope) (bool, error) {
	out, err := e.eval(scope)
	answer, ok := out.(types.Bool)
	if err == nil && !ok {
		err = &EvalError{e.source, "is neither true nor false"}
	}
	return bool(answer), err
}

func (e *Expression) appendValue(out []byte, scope *Scope) ([]byte, error) {
	if e.path != nil {
		value, err := e.lookUp(scope)
		if err != nil {
			return nil, err
		}
		out = append(out, value.JSON...)
	} else if value, err := e.eval(scope); err != nil {
		return nil, err
	} else if out, err = appendJSON(out, value); err != nil {
		return nil, &EvalError{e.source, err.Error()}
	}
	if len(out) > MaxValue {
		return nil, &EvalError{e.source, errTooLarge.Error()}
	}
	return out, nil
}

func (e *Expression) lookUp(scope *Scope) (value *Value, err error) {
	rest := e.path[1:]
	switch e.path[0] {
	case "input":
		value, err = scope.Input()
	case "item":
		value = scope.Item
	case "steps":
		value, err = scope.Step(rest[0])
		rest = rest[1:]
	}
	for ; value != nil && len(rest) > 0; rest = rest[1:] {
		value = value.member(rest[0])
	}
	if value == nil && err == nil {
		err = &EvalError{e.source, whyMissing}
	}
	return value, err
}
