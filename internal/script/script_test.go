package script_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/script"
)

type door func(ctx context.Context, tool string, arguments jsontext.Value) (jsontext.Value, error)

func (d door) CallTool(ctx context.Context, tool string, arguments jsontext.Value) (jsontext.Value, error) {
	return d(ctx, tool, arguments)
}

var echo = door(func(_ context.Context, tool string, arguments jsontext.Value) (jsontext.Value, error) {
	switch tool {
	case "held":
		return jsontext.Value(`{"id":"c2","status":"pending","approval_id":"g1"}`), nil
	case "missing":
		return nil, fault.New(fault.NotFound, "tool_not_found", "No such tool.")
	}
	return jsontext.Value(`{"id":"c1","status":"succeeded","result":` + string(arguments) + `}`), nil
})

// patient keeps a loaded machine from turning another limit into a time limit.
var patient = script.Limits{Time: 2 * time.Minute, Compute: 2 * time.Minute}

func run(t *testing.T, job script.Job) *script.Outcome {
	t.Helper()
	if job.Limits == (script.Limits{}) {
		job.Limits = patient
	}
	if job.Door == nil {
		job.Door = echo
	}
	outcome, err := script.Run(t.Context(), job)
	require.NoError(t, err)
	return outcome
}

func TestResults(t *testing.T) {
	t.Parallel()
	const numbers = `{"id":9007199254740993,"neg":-123456789012345678901234567890,"fine":0.1234567890123456789,"huge":1e400,"price":10.1,"__proto__":1}`
	for name, c := range map[string]struct{ source, want string }{
		"nothing returned":        {``, `null`},
		"await":                   {`return (await callTool("t", {a: 1})).result`, `{"a":1}`},
		"numbers passed on":       {`return callTool("t", args).result`, numbers},
		"numbers in JSON text":    {`return JSON.parse(JSON.stringify(args))`, numbers},
		"numbers compute":         {`return [args.id + 1n, args.fine > 0.1, args.price === 10.1]`, `[9007199254740994,true,true]`},
		"reviver":                 {`return JSON.parse('{"a":1,"b":[2]}', (k, v) => k == "a" ? undefined : v === 2 ? 3 : v)`, `{"b":[3]}`},
		"bad JSON can be caught":  {`try { JSON.parse("{") } catch (e) { return e instanceof SyntaxError }`, `true`},
		"a refusal can be caught": {`try { callTool("missing") } catch (e) { return e.message }`, `"No such tool."`},
		"no host objects": {
			`return ["require", "process", "fetch", "setTimeout", "XMLHttpRequest"].filter(n => n in globalThis)`, `[]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := run(t, script.Job{Source: c.source, Arguments: jsontext.Value(numbers)})
			require.Nil(t, outcome.Error)
			require.Equal(t, c.want, string(outcome.Result))
		})
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	brief := script.Limits{Compute: 300 * time.Millisecond}
	small := script.Limits{Time: patient.Time, Compute: patient.Compute, Memory: 48 << 20}
	for name, c := range map[string]struct {
		source, code string
		limits       script.Limits
	}{
		"syntax":              {source: `return (`, code: "syntax_error"},
		"throw":               {source: `throw new Error("no")`, code: "exception"},
		"throwing getter":     {source: `return {get a() { throw 1 }}`, code: "exception"},
		"never settles":       {source: `await new Promise(() => {})`, code: "exception"},
		"rounded literal":     {source: `callTool("t", {id: 9007199254740993})`, code: "exception"},
		"not a number":        {source: `callTool("t", {amount: 0 / 0})`, code: "exception"},
		"endless loop":        {`for (;;) {}`, "time_limit", brief},
		"endless promises":    {`for (;;) await 0`, "time_limit", brief},
		"backtracking":        {`/^(?=a)(a+)+\1b$/.test("a".repeat(80))`, "time_limit", brief},
		"growing list":        {`const a = []; for (;;) a.push("x".repeat(1 << 20) + a.length)`, "memory_limit", small},
		"one huge allocation": {`const a = new Uint8Array(2 ** 30); for (;;) a.fill(1)`, "memory_limit", small},
		"recursion":           {source: `const f = () => f(); try { f() } catch {}`, code: "stack_limit"},
		"native recursion":    {source: `let a = []; for (let i = 0; i < 1e5; i++) a = [a]; a.flat(Infinity)`, code: "stack_limit"},
		"large result":        {source: `return "x".repeat(2 << 20)`, code: "output_limit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := run(t, script.Job{Source: c.source, Limits: c.limits})
			require.Equal(t, "failed", outcome.Status)
			require.Equal(t, c.code, outcome.Error.Code, outcome.Error.Message)
			require.NotContains(t, outcome.Error.Message, "internal/script")
			require.Empty(t, outcome.Calls)
		})
	}
}

func TestCallsAreReportedHoweverTheScriptEnds(t *testing.T) {
	t.Parallel()
	outcome := run(t, script.Job{Source: `console.log("id", callTool("held").approval_id, {n: 1}); throw 1`})
	require.Equal(t, []script.InnerCall{{Tool: "held", ID: "c2", Status: "pending", ApprovalID: "g1"}}, outcome.Calls)
	require.Equal(t, []string{`id g1 {"n":1}`}, outcome.Logs)
}

func TestCallLimitCannotBeCaught(t *testing.T) {
	t.Parallel()
	outcome := run(t, script.Job{Source: `for (;;) try { callTool("t") } catch {}`})
	require.Equal(t, "call_limit", outcome.Error.Code)
	require.Len(t, outcome.Calls, 50)
}

func TestLogsAreCapped(t *testing.T) {
	t.Parallel()
	outcome := run(t, script.Job{Source: `for (let i = 0; i < 1e4; i++) console.log("x".repeat(1000))`})
	require.Less(t, len(outcome.Logs), 70)
	require.Contains(t, outcome.Logs[len(outcome.Logs)-1], "left out")
}

func TestSlowToolEndsAtTheTimeLimit(t *testing.T) {
	t.Parallel()
	hang := door(func(ctx context.Context, _ string, _ jsontext.Value) (jsontext.Value, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	outcome := run(t, script.Job{Source: `callTool("t")`, Door: hang, Limits: script.Limits{Time: time.Second}})
	require.Equal(t, "time_limit", outcome.Error.Code)
}

func TestNestedScriptsShareTheirLimits(t *testing.T) {
	t.Parallel()
	const body = `for (;;) try { callTool("self") } catch {}`
	var (
		self        door
		calls, deep int
	)
	self = func(ctx context.Context, _ string, _ jsontext.Value) (jsontext.Value, error) {
		calls++
		_, err := script.Run(ctx, script.Job{Source: body, Door: self, Limits: patient})
		if err != nil {
			deep++
		}
		return jsontext.Value(`{"status":"failed"}`), err
	}
	require.Equal(t, "call_limit", run(t, script.Job{Source: body, Door: self}).Error.Code)
	require.Equal(t, 50, calls)
	require.Equal(t, 48, deep)
}

func TestSourceMapsAreNotRead(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "map")
	require.NoError(t, os.WriteFile(path, []byte("not a source map"), 0o600))
	outcome := run(t, script.Job{Source: `return eval("1\n//# sourceMappingURL=file://` + path + `")`})
	require.Equal(t, "1", string(outcome.Result))
}

func TestCheckDoesNotRunTheScript(t *testing.T) {
	t.Parallel()
	require.NoError(t, script.Check(`throw 1`))
	require.ErrorContains(t, script.Check("1\nreturn )"), "script:2:8")
}
