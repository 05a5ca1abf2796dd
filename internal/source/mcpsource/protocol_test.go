package mcpsource_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/mcpsource"
)

func TestNumbersKeepTheirDigitsAndRepliesFindTheirCallers(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		src := open(t, spec)
		var calls errgroup.Group
		for n := range 20 {
			calls.Go(func() error {
				result, err := src.Call(t.Context(), request("echo", fmt.Sprintf("{\"id\": 9007199254740993,\r\n\"price\": 10.10, \"n\": %d}", n)))
				assert.Contains(t, string(result.JSON), fmt.Sprintf(`{"id":9007199254740993,"price":10.10,"n":%d}`, n))
				return err
			})
		}
		require.NoError(t, calls.Wait())
	})
}

func TestEveryPageIsListedAndChangesAreReported(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		src, changed := watch(t, spec)
		tools, err := src.Tools(t.Context())
		require.NoError(t, err)
		require.Len(t, tools, 12)

		run(t, src, request("grow", "{}"))
		receive(t, changed)
		tools, err = src.Tools(t.Context())
		require.NoError(t, err)
		require.Len(t, tools, 13)
	})
}

func TestMarkedArgumentsAreMirroredInHeaders(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		src := open(t, spec)
		tools, err := src.Tools(t.Context())
		require.NoError(t, err)

		req := request("", `{"region":"zürich\n"}`)
		req.Tool = &tools[slices.IndexFunc(tools, func(tool source.Tool) bool { return tool.Name == "regional" })]
		result, err := src.Call(t.Context(), req)
		require.NoError(t, err)
		require.False(t, result.IsError, "%s", result.JSON)
	})
}

func TestProgressAndLogsReachTheCaller(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		var heard []string
		req := request("report", "{}")
		req.Notify = func(method string, _ jsontext.Value) { heard = append(heard, method) }
		require.Equal(t, "done", run(t, open(t, spec), req))
		require.Equal(t, []string{"notifications/progress", "notifications/message"}, heard)
	})
}

func TestCancellationReachesTheTool(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		src := open(t, spec)
		ctx, cancel := context.WithCancel(t.Context())
		req := request("hang", "{}")
		req.Notify = func(string, jsontext.Value) { cancel() }

		_, err := src.Call(ctx, req)
		requireMayHaveRun(t, err)
		require.Equal(t, "cancelled", run(t, src, request("await_cancel", "{}")))

		_, err = src.Call(ctx, req)
		require.ErrorIs(t, err, source.ErrNotSent)
	})
}

func TestAFormOutlivesTheCallsContext(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		src := open(t, spec)
		for want, values := range map[string]jsontext.Value{"accept finance kept": []byte(`{"name":"finance"}`), "decline <nil> kept": nil} {
			ctx, cancel := context.WithCancel(t.Context())
			_, err := src.Call(ctx, request("ask", "{}"))
			cancel()

			var form *source.InputNeeded
			require.ErrorAs(t, err, &form)
			require.Equal(t, "Who?", form.Message)
			require.Contains(t, string(form.Schema), `"name"`)

			result, err := form.Resume(t.Context(), values)
			require.NoError(t, err)
			require.Equal(t, want, textOf(t, result.JSON))
		}
	})
}

func TestCloseDoesNotWaitForAForm(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		src := open(t, spec)
		_, err := src.Call(t.Context(), request("ask", "{}"))
		var form *source.InputNeeded
		require.ErrorAs(t, err, &form)

		require.NoError(t, src.Close())
		_, err = form.Resume(t.Context(), nil)
		requireMayHaveRun(t, err)
		_, err = src.Call(t.Context(), request("echo", "{}"))
		require.ErrorIs(t, err, source.ErrNotSent)
	})
}

func TestFailuresAreResultsAndLeaveTheSourceUsable(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		src := open(t, spec)
		for tool, want := range map[string]string{"sample": "forms only|method not found", "absent": "unknown tool", "huge": "16 MiB"} {
			result, err := src.Call(t.Context(), request(tool, "{}"))
			require.NoError(t, err, tool)
			require.Equal(t, []bool{tool != "huge", tool == "huge"}, []bool{result.IsError, result.LeftOut}, tool)
			require.Regexp(t, want, textOf(t, result.JSON))
		}
		require.Equal(t, "done", run(t, src, request("report", "{}")))
	})
}

func TestTheLibraryReadsResourcesAndRunsNoTool(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		library := open(t, spec).(source.Library)
		result, err := library.Ask(t.Context(), "resources/read", []byte(`{"uri":"test://note","_meta":{"a":1}}`), "")
		require.NoError(t, err)
		require.Contains(t, string(result), "hello")

		var refusal *source.RPCError
		_, err = library.Ask(t.Context(), "resources/read", []byte(`{"uri":"test://absent"}`), "")
		require.ErrorAs(t, err, &refusal)
		_, err = library.Ask(t.Context(), "tools/call", []byte(`{"name":"echo"}`), "")
		require.ErrorAs(t, err, &refusal)
	})
}

func subscribe(t *testing.T, src source.Source) <-chan struct{} {
	updates := make(chan struct{}, 100)
	ctx := mcpsource.WithWatcher(t.Context(), func() { updates <- struct{}{} })
	_, err := src.(source.Library).Ask(ctx, "resources/subscribe", []byte(`{"uri":"test://note"}`), "")
	require.NoError(t, err)
	return updates
}

func TestASubscriberHearsOfUpdates(t *testing.T) {
	everyWay(t, func(t *testing.T, spec mcpsource.Spec) {
		src := open(t, spec)
		updates := subscribe(t, src)
		run(t, src, request("grow", "{}"))
		receive(t, updates)
	})
}
