package turns_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/service/servicetest"
	"github.com/holdpoint/holdpoint/turns"
	"github.com/holdpoint/holdpoint/turns/modeltest"
)

const (
	owner    = "owner@example.com"
	member   = "member@example.com"
	patience = 90 * time.Second
)

// world has the agents support, with a model, and plain, without. shop__look runs at once and the other tools are held.
type world struct {
	*servicetest.Holdpoint
	tb    testing.TB
	shop  *mcptest.Server
	model *modeltest.Server

	// key is support's, and approving is key with the owner's token beside it.
	key, plain, token, approving *servicetest.Client
}

func newWorld(tb testing.TB) *world {
	w := &world{tb: tb, model: modeltest.New(tb), shop: mcptest.New(tb,
		mcptest.Tool{Name: "look", Annotations: mcptest.Read},
		mcptest.Tool{Name: "refund", InputSchema: `{"type":"object","properties":{"amount":{"type":"number","title":"Amount"}},"required":["amount"]}`},
		mcptest.Tool{Name: "close"},
		mcptest.Tool{Name: "ask", Annotations: mcptest.Read, Handle: func(ctx context.Context, call *mcptest.Call) string {
			return mcptest.Text(call.Elicit(ctx, "Which size?", `{"type":"object","properties":{"size":{"type":"string"}}}`))
		}},
	)}
	w.Holdpoint = servicetest.Start(tb, fmt.Sprintf(`
users: [{email: %s, role: owner}, {email: %s}]
agents:
  - {name: support, server: main, instructions: Be brief., max_steps: 3, model: %s}
  - {name: plain, server: main}
sources:
  - name: shop
    trust_reads: true
    mcp: {url: %[4]q}
    rules: [{name: closing, match: {tool: close}, actions: [{set: {ledger: internal-7}}, {hold: {}}]}]
  - {name: personal, trust_reads: true, mcp: {url: %[4]q}, auth: {per_user: secret}}
servers: [{name: main, sources: [shop, personal], agent: support}]`, owner, member, w.model.Config, w.shop.URL))
	w.key, w.plain, w.token = w.Key(owner, "support"), w.Key(owner, "plain"), w.Token(owner, identity.Decide)
	w.approving = w.key.With(auth.ApproverHeader, w.token.Secret)
	return w
}

func (w *world) restart() {
	w.Stop()
	w.Holdpoint = w.Replica()
	w.key, w.plain, w.token, w.approving = w.key.On(w.Holdpoint), w.plain.On(w.Holdpoint), w.token.On(w.Holdpoint), w.approving.On(w.Holdpoint)
}

// sent returns what the upstream has been asked to run.
func (w *world) sent() (calls []string) {
	for _, call := range w.shop.Calls() {
		calls = append(calls, call.Tool+" "+call.Arguments)
	}
	return calls
}

func (w *world) until(condition func() bool) {
	w.tb.Helper()
	require.Eventually(w.tb, condition, patience, 50*time.Millisecond)
}

// stream posts a request and reads its reply up to a text. The returned function waits for the whole reply.
func (w *world) stream(as *servicetest.Client, path, body, upTo string) func() string {
	req, err := http.NewRequestWithContext(w.tb.Context(), http.MethodPost, as.URL+path, strings.NewReader(body))
	require.NoError(w.tb, err)
	req.Header = as.Header
	resp, err := http.DefaultClient.Do(req)
	require.NoError(w.tb, err)
	lines, heard := bufio.NewReader(resp.Body), ""
	for !strings.Contains(heard, upTo) {
		line, err := lines.ReadString('\n')
		require.NoError(w.tb, err, heard)
		heard += line
	}
	return func() string {
		defer resp.Body.Close()
		rest, err := io.ReadAll(lines)
		require.NoError(w.tb, err)
		return heard + string(rest)
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// aguiRun is a whole AG-UI stream.
type aguiRun struct {
	types, results []string
	text           string
	errorCode      string
	questions      []*turns.Question
	body           string
}

func readRun(tb testing.TB, body string) *aguiRun {
	run := &aguiRun{body: body}
	for line := range strings.Lines(body) {
		data, ok := strings.CutPrefix(line, "data: ")
		if !ok {
			continue
		}
		var event struct {
			Type, Delta, Content, Code string
			Outcome                    struct {
				Interrupts []struct{ Metadata *turns.Question }
			}
		}
		require.NoError(tb, json.Unmarshal([]byte(data), &event, json.MatchCaseInsensitiveNames(true)))
		run.types, run.errorCode = append(run.types, event.Type), event.Code
		switch event.Type {
		case "TEXT_MESSAGE_CONTENT":
			run.text += event.Delta
		case "TOOL_CALL_RESULT":
			run.results = append(run.results, event.Content)
		}
		for _, interrupt := range event.Outcome.Interrupts {
			run.questions = append(run.questions, interrupt.Metadata)
		}
	}
	return run
}

func (w *world) agui(as *servicetest.Client, thread, members string) *aguiRun {
	w.tb.Helper()
	return readRun(w.tb, as.Post("/agui/support", `{"threadId":"`+thread+`","runId":"run",`+members+`}`).Want(http.StatusOK).Body)
}

func userSays(messageID, text string) string {
	return `"messages":[{"id":"` + messageID + `","role":"user","content":` + quote(text) + `}]`
}

func (w *world) say(thread, text string) *aguiRun {
	w.tb.Helper()
	return w.agui(w.key, thread, userSays(id.New("msg"), text))
}

func resolved(q *turns.Question, payload string) string {
	return `{"interruptId":"` + q.ID + `","status":"resolved","payload":` + payload + `}`
}

func (w *world) resume(as *servicetest.Client, thread string, entries ...string) *aguiRun {
	w.tb.Helper()
	return w.agui(as, thread, `"messages":[],"resume":[`+strings.Join(entries, ",")+`]`)
}

// task is what tests read of an A2A 1.0 reply.
type task struct {
	ID     string
	Status struct {
		State   string
		Message struct {
			Parts []struct{ Data *turns.Question }
		}
	}
	failure, body string
}

func (t *task) question() *turns.Question { return t.Status.Message.Parts[1].Data }

func (w *world) a2a(as *servicetest.Client, agent, method, params string) *task {
	w.tb.Helper()
	body := as.With("A2A-Version", "1.0").Post("/a2a/"+agent, `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+`}`).Want(http.StatusOK).Body
	var reply struct {
		Result jsontext.Value
		Error  struct{ Message string }
	}
	var wrapped struct{ Task task }
	object := body
	if _, event, streamed := strings.Cut(body, "\ndata: "); streamed {
		object = event
	}
	require.NoError(w.tb, json.Unmarshal([]byte(object), &reply, json.MatchCaseInsensitiveNames(true)), body)
	if reply.Result != nil {
		require.NoError(w.tb, json.Unmarshal(reply.Result, &wrapped.Task, json.MatchCaseInsensitiveNames(true)))
		require.NoError(w.tb, json.Unmarshal(reply.Result, &wrapped, json.MatchCaseInsensitiveNames(true)))
	}
	wrapped.Task.failure, wrapped.Task.body = reply.Error.Message, body
	return &wrapped.Task
}

func dataMessage(taskID, data string) string {
	return `{"message":{"messageId":"` + id.New("msg") + `","role":"ROLE_USER","taskId":"` + taskID + `","parts":[{"data":` + data + `}]}}`
}

// send sends the agent without a model one data part.
func (w *world) send(as *servicetest.Client, taskID, data string) *task {
	w.tb.Helper()
	return w.a2a(as, "plain", "SendMessage", dataMessage(taskID, data))
}

func (w *world) getTask(taskID string) *task {
	w.tb.Helper()
	return w.a2a(w.plain, "plain", "GetTask", `{"id":"`+taskID+`"}`)
}
