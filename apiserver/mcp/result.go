package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/store"
)

// metaCall is where a result's _meta has the call, as the REST door writes it, for programs to read.
const metaCall = "holdpoint/call"

// unfinishedSchema describes the structured content of a call that has not ended.
const unfinishedSchema = `{"type":"object","description":"The call has not ended. Check it with approval_status.",` +
	`"properties":{"status":{"enum":["pending","running"]},"approval_id":{"type":"string"},"message":{"type":"string"}},` +
	`"required":["status","approval_id","message"]}`

// toolResult returns the answer to tools/call. The result of a call that nobody had to decide is the tool's own bytes.
func toolResult(call *gate.Call) jsontext.Value {
	if call.Result != nil && call.ApprovalID == "" && !call.Repeat {
		return call.Result
	}
	return report(call, hasRemark(call), mcpwire.Object{})
}

func hasRemark(call *gate.Call) bool { return call.Repeat || call.Note != "" || len(call.Edited) > 0 }

// statusResult returns the answer to approval_status.
func statusResult(call *gate.Call) jsontext.Value { return report(call, true, mcpwire.Object{}) }

// report tells of a call, and adds to meta. Remark adds what Holdpoint has to say after the content of a call that ran.
func report(call *gate.Call, remark bool, meta mcpwire.Object) jsontext.Value {
	var (
		result  = mcpwire.Object{}
		content []jsontext.Value
		summary = *call
		text    = explain(call)
	)
	summary.Result = nil
	switch {
	case !call.Status.Final():
		// Some clients show a model the structured content alone.
		structured := summary
		structured.ApprovalID, structured.Message = handleOf(call), text
		result["structuredContent"] = mcpwire.JSON(&structured)
	case call.Result == nil:
		// A client checks structured content against the tool's schema even in an error, so there is none.
		result["isError"] = jsontext.Value("true")
	default:
		if json.Unmarshal(call.Result, &result, mcpwire.Lenient) != nil || result == nil {
			return call.Result
		}
		// Either member may be absent.
		var own mcpwire.Object
		_ = json.Unmarshal(result["content"], &content, mcpwire.Lenient)
		_ = json.Unmarshal(result["_meta"], &own, mcpwire.Lenient)
		maps.Copy(meta, own)
	}
	if remark || call.Result == nil {
		content = append(content, append(mcpwire.AppendString([]byte(`{"type":"text","text":`), text), '}'))
	}
	meta[metaCall] = mcpwire.JSON(&summary)
	result["content"], result["_meta"] = mcpwire.JSON(content), mcpwire.JSON(meta)
	return mcpwire.JSON(result)
}

// handleOf returns what approval_status takes. A call that runs under an idempotency key may never have had a gate.
func handleOf(call *gate.Call) string { return cmp.Or(call.ApprovalID, call.ID) }

// statusLine is for a person who watches a call.
func statusLine(call *gate.Call) string {
	switch call.Status {
	case store.CallPending:
		return "Waiting for a person: " + call.ApprovalURL
	case store.CallRunning:
		return "Running."
	}
	return explain(call)
}

// explain tells a model where a call stands and what to do next.
func explain(call *gate.Call) string {
	var lines []string
	say := func(format string, args ...any) {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf(format, args...)))
	}

	switch call.Status {
	case store.CallPending:
		stage := "has not run yet"
		if call.Reason == gate.ReasonInputRequired {
			stage = "waits for the user to fill in a form"
		}
		say("Status: pending. %s %s. %s", call.Tool, stage, call.Message)
		say("approval_id: %s", handleOf(call))
		say("Give the user this link: %s", call.ApprovalURL)
		if call.ExpiresAt != nil {
			say("The request lapses at %s.", call.ExpiresAt.UTC().Format(time.RFC3339))
		}
		say("Do not call the tool again: Holdpoint runs this call itself once it is approved. " +
			"Check approval_status with this approval_id to get the result.")
	case store.CallRunning:
		say("Status: running. Do not call the tool again. Check approval_status to get the result.")
		say("approval_id: %s", handleOf(call))
	case store.CallSucceeded, store.CallFailed:
		say("Status: %s. %s ran once, and this is its result.", call.Status, call.Tool)
	case store.CallUnknown:
		say("Status: unknown (%s). %s", call.Reason, call.Message)
	default:
		say("Status: %s (%s). %s", call.Status, call.Reason, call.Message)
		if !strings.Contains(call.Message, "not run") {
			say("%s did not run.", call.Tool)
		}
	}
	if call.Repeat {
		say("This request repeated an earlier one, and started nothing new.")
	}
	if call.Note != "" {
		say("The approver's note: %s", call.Note)
	}
	if len(call.Edits) > 0 {
		say("An approver changed the arguments. The changes, as JSON merge patches: %s", mcpwire.JSON(call.Edits))
	}
	return strings.Join(lines, "\n")
}
