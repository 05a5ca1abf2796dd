package policy

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
)

const (
	maxConditionSize = 4096
	maxConditionCost = 200_000
)

// condition is a compiled `when`.
type condition struct {
	program cel.Program

	// reads are the argument paths that it names outright.
	reads []path
}

// callerFields are declared one by one, so that a misspelt one is an error on save.
var callerFields = map[string]func(*Call) string{
	"caller.email":     func(c *Call) string { return strings.ToLower(c.User.Email) },
	"caller.user":      func(c *Call) string { return strings.ToLower(c.User.Email) },
	"caller.role":      func(c *Call) string { return string(c.User.Role) },
	"caller.agent":     func(c *Call) string { return c.Agent.Name },
	"caller.key":       func(c *Call) string { return c.Key.ID },
	"caller.surface":   func(c *Call) string { return string(c.Key.Surface) },
	"caller.door":      func(c *Call) string { return string(c.Door) },
	"caller.server":    func(c *Call) string { return c.Server.Name },
	"caller.thread_id": func(c *Call) string { return c.ThreadID },
}

// guards name, by a literal's type, the function that lets only a value of that type, or null, be compared with it.
var guards = map[ref.Type]string{
	types.StringType: "@string", types.BoolType: "@bool",
	types.IntType: "@number", types.UintType: "@number", types.DoubleType: "@number",
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("caller.groups", cel.ListType(cel.StringType)),
		cel.Variable("now", cel.TimestampType),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.EnableErrorOnBadPresenceTest(true),
		cel.ParserExpressionSizeLimit(maxConditionSize),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		ext.Strings(),
	}
	for name := range callerFields {
		options = append(options, cel.Variable(name, cel.StringType))
	}
	same := cel.TypeParamType("T")
	for _, name := range []string{"@string", "@bool", "@number"} {
		options = append(options, cel.Function(name, cel.Overload(name, []*cel.Type{same}, same,
			cel.UnaryBinding(func(value ref.Val) ref.Val {
				if value.Type() != types.NullType && guards[value.Type()] != name {
					return types.NoSuchOverloadErr()
				}
				return value
			}))))
	}
	return cel.NewEnv(options...)
})

func compileCondition(source string) (*condition, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	compiled := &condition{reads: argumentsRead(parsed.NativeRep().Expr())}
	grows, err := weigh(parsed.NativeRep().Expr())
	if err != nil {
		return nil, err
	}
	guardComparisons(parsed.NativeRep())
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("the condition gives a %s, not true or false", result)
	}
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize)}
	if grows { // The others take linear time, and a limit would only refuse large arguments.
		options = append(options, cel.CostLimit(maxConditionCost), cel.CostTracking(bySize{}))
	}
	compiled.program, err = env.Program(checked, options...)
	return compiled, err
}

func firstIssue(issues *cel.Issues) error {
	issue := issues.Errors()[0]
	message := strings.TrimSuffix(issue.Message, " (in container '')")
	if strings.HasPrefix(message, "undeclared reference to 'caller'") {
		message = "caller has the fields email, role, groups, agent, key, surface, door, server and thread_id"
	}
	if column := issue.Location.Column(); column >= 0 {
		return fmt.Errorf("%s (at column %d)", message, column+1)
	}
	return errors.New(message)
}

// weigh reports whether the work can grow faster than the arguments do. CEL counts a function's cost only after it
// has run, so the few that could exhaust the server in one step are refused.
func weigh(tree ast.Expr) (grows bool, err error) {
	ast.PostOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
		call := e.AsCall()
		grows = grows || e.Kind() == ast.ComprehensionKind || call.FunctionName() == operators.Add
		switch name, args := call.FunctionName(), call.Args(); name {
		case "replace", "join", "format":
			err = fmt.Errorf("%s cannot be used in a condition", name)
		case "matches", "indexOf", "lastIndexOf":
			if !call.IsMemberFunction() && len(args) > 0 {
				args = args[1:]
			}
			if len(args) > 0 && args[0].Kind() != ast.LiteralKind {
				err = fmt.Errorf("%s takes a literal string to look for", name)
			}
		}
	}))
	return grows, err
}

// bySize charges + and `in` for the size of what they read. CEL does so only where it knows the types in advance,
// and it knows none of an argument's.
type bySize struct{}

// CallCost implements interpreter.ActualCostEstimator.
func (bySize) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	if function != operators.Add && function != operators.In {
		return nil
	}
	cost := uint64(1)
	for _, arg := range args {
		switch value := arg.(type) {
		case types.String:
			cost += uint64(len(value)) / 10
		case types.Bytes:
			cost += uint64(len(value)) / 10
		case traits.MutableLister: // What map and filter are building; they add one item at a time.
		case traits.Lister:
			size, _ := value.Size().(types.Int)
			cost += uint64(max(size, 0))
		}
	}
	return &cost
}

// guardComparisons makes ==, != and `in` with a literal fail on a value of another type. CEL would say that "true"
// is simply not true, and let the call through to a tool that reads it as true.
func guardComparisons(tree *ast.AST) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		call := e.AsCall()
		if name := call.FunctionName(); name != operators.Equals && name != operators.NotEquals && name != operators.In {
			return
		}
		left, right := call.Args()[0], call.Args()[1]
		guard := func(value ast.Expr, name string) ast.Expr {
			if name == "" || value.Kind() == ast.LiteralKind {
				return value
			}
			id++
			return factory.NewCall(id, name, value)
		}
		if call.FunctionName() == operators.In {
			left = guard(left, guardFor(right.AsList().Elements()...))
		} else {
			left, right = guard(left, guardFor(right)), guard(right, guardFor(left))
		}
		e.SetKindCase(factory.NewCall(e.ID(), call.FunctionName(), left, right))
	}))
}

// guardFor returns the guard that all of the expressions share as literals, or "".
func guardFor(literals ...ast.Expr) (name string) {
	for i, literal := range literals {
		if literal.Kind() != ast.LiteralKind || (i > 0 && guards[literal.AsLiteral().Type()] != name) {
			return ""
		}
		name = guards[literal.AsLiteral().Type()]
	}
	return name
}

func argumentsRead(tree ast.Expr) (reads []path) {
	ast.PostOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
		if p, ok := argumentPath(e); ok && len(p) > 0 {
			reads = append(reads, p)
		}
	}))
	return reads
}

// argumentPath reads args.a.b, args["a"] and args.?a as paths.
func argumentPath(e ast.Expr) (path, bool) {
	var parent ast.Expr
	var step string
	switch name := e.AsCall().FunctionName(); {
	case e.Kind() == ast.SelectKind:
		parent, step = e.AsSelect().Operand(), e.AsSelect().FieldName()
	case name == operators.Index || name == operators.OptIndex || name == operators.OptSelect:
		key, ok := e.AsCall().Args()[1].AsLiteral().(types.String)
		if !ok {
			return nil, false
		}
		parent, step = e.AsCall().Args()[0], string(key)
	default:
		return nil, e.AsIdent() == "args"
	}
	p, ok := argumentPath(parent)
	return append(p, step), ok
}
