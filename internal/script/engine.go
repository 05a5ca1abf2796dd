package script

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxMessage  = 2000
	maxToolName = 512
)

var (
	stackFailure  = &Failure{"stack_limit", "The script's calls or data are nested too deeply."}
	outputFailure = &Failure{"output_limit", fmt.Sprintf("The script's result is over %d MiB.", maxOutput>>20)}
)

// compile turns a function's body into a program. Source maps are off, since the parser would read them from disk.
func compile(body string) (*goja.Program, error) {
	tree, err := goja.Parse("script", "(async function (args) {"+body+"\n})", parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	return goja.CompileAST(tree, true)
}

// engine is the JavaScript runtime inside the child.
type engine struct {
	*goja.Runtime
	json     *exactJSON
	link     link
	logsLeft int
}

func newEngine(l link) *engine {
	e := &engine{Runtime: goja.New(), link: l, logsLeft: maxLogs}
	e.SetParserOptions(parser.WithDisableSourceMaps)
	e.SetMaxCallStackSize(maxFrames)
	e.json = installExactJSON(e.Runtime)

	console := e.NewObject()
	for _, level := range []string{"log", "info", "warn", "error", "debug"} {
		must(console.Set(level, e.log))
	}
	must(e.Set("console", console))
	must(e.Set("callTool", e.callTool))
	return e
}

// must throws an error into the script.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (e *engine) run(job *order) (end *report) {
	program, err := compile(job.Source)
	if err != nil {
		return &report{Failure: &Failure{"syntax_error", cut(err.Error(), maxMessage)}}
	}
	if job.CheckOnly {
		return &report{}
	}
	// Reading the result runs the script's getters and toJSON methods, so that too happens inside the runtime.
	main, _ := goja.AssertFunction(e.ToValue(func(call goja.FunctionCall) goja.Value {
		end = e.settle(call.Argument(0))
		return nil
	}))
	promise, err := e.start(program, job.Arguments)
	if err == nil {
		_, err = main(nil, promise)
	}
	if _, overflow := errors.AsType[*goja.StackOverflowError](err); overflow {
		return &report{Failure: stackFailure}
	}
	if err != nil {
		return &report{Failure: &Failure{"exception", cut(withoutNativeFrames(err.Error()), maxMessage)}}
	}
	return end
}

func (e *engine) start(program *goja.Program, arguments jsontext.Value) (goja.Value, error) {
	value, err := e.RunProgram(program)
	if err != nil {
		return nil, err
	}
	function, ok := goja.AssertFunction(value)
	if !ok {
		return nil, errors.New("the script's braces are not balanced")
	}
	if len(arguments) == 0 {
		arguments = jsontext.Value("{}")
	}
	return function(goja.Undefined(), e.json.decode(string(arguments)))
}

func (e *engine) settle(value goja.Value) *report {
	if promise, ok := value.Export().(*goja.Promise); ok {
		switch value = promise.Result(); promise.State() {
		case goja.PromiseStatePending:
			return &report{Failure: &Failure{"exception", "The script waits for a promise that nothing can settle."}}
		case goja.PromiseStateRejected:
			return &report{Failure: &Failure{"exception", cut(e.describe(value), maxMessage)}}
		case goja.PromiseStateFulfilled:
		}
	}
	result := e.json.encode(value)
	if len(result) > maxOutput {
		return &report{Failure: outputFailure}
	}
	return &report{Result: result}
}

// callTool waits for the call and returns it. Awaiting it is allowed, and changes nothing.
func (e *engine) callTool(call goja.FunctionCall) goja.Value {
	name, arguments := call.Argument(0), jsontext.Value("{}")
	if !goja.IsUndefined(call.Argument(1)) {
		arguments = e.json.encode(call.Argument(1))
	}
	switch {
	case !goja.IsString(name) || len(name.String()) > maxToolName || arguments.Kind() != '{':
		panic(e.NewTypeError("callTool takes a tool's name and an object of arguments"))
	case len(arguments) > maxOutput:
		panic(e.NewTypeError("a call's arguments are over %d MiB", maxOutput>>20))
	}

	e.link.send(&report{Call: &toolCall{Tool: name.String(), Arguments: arguments}})
	answer := <-e.link.orders
	if answer.Refusal != "" {
		panic(e.json.newError("Error", answer.Refusal))
	}
	return e.json.decode(string(answer.Reply))
}

func (e *engine) log(call goja.FunctionCall) goja.Value {
	if e.logsLeft <= 0 {
		return goja.Undefined()
	}
	words := make([]string, len(call.Arguments))
	for i, value := range call.Arguments {
		words[i] = e.describe(value)
	}
	line := cut(strings.Join(words, " "), e.logsLeft)
	// Each line is charged for its keep, so that empty ones run out too.
	if e.logsLeft -= len(line) + 32; e.logsLeft <= 0 {
		line += "\n[later lines are left out]"
	}
	e.link.send(&report{Log: &line})
	return goja.Undefined()
}

// describe writes a value for a person: an error with its place, an object as JSON, anything else as a string.
func (e *engine) describe(value goja.Value) string {
	object, ok := value.(*goja.Object)
	if !ok {
		return value.String()
	}
	if stack := object.Get("stack"); object.ClassName() == "Error" && stack != nil {
		return withoutNativeFrames(stack.String())
	}
	if text, err := e.json.stringify(nil, value); err == nil {
		return text.String()
	}
	return value.String()
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// nativeFrame is a place in a stack that is Holdpoint's own Go code.
var nativeFrame = regexp.MustCompile(`\s+at \S+/\S+ \(native\)`)

func withoutNativeFrames(stack string) string {
	return strings.TrimSpace(nativeFrame.ReplaceAllString(stack, ""))
}
