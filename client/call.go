package client

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Status is where a call stands.
type Status string

// The statuses of a call.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Denied    Status = "denied"
	Expired   Status = "expired"
	Cancelled Status = "cancelled"
	NotRun    Status = "not_run"

	// Unknown means that the call was sent and may have run. Holdpoint never sends it again.
	Unknown Status = "unknown"
)

// Final reports whether the call has ended.
func (s Status) Final() bool { return s != Pending && s != Running }

// Call is one request to run a tool, with its status and result.
type Call struct {
	ID       string `json:"id"`
	Status   Status `json:"status"`
	Reason   string `json:"reason,omitempty"`
	Message  string `json:"message,omitempty"`
	ThreadID string `json:"thread_id,omitempty"`

	// ApprovalID is set on a call that was held. ApprovalURL is where a person decides it.
	ApprovalID  string    `json:"approval_id,omitempty"`
	ApprovalURL string    `json:"approval_url,omitempty"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`

	// Note is what the person who decided wrote, and Edited names the arguments that they changed.
	Note   string   `json:"note,omitempty"`
	Edited []string `json:"edited,omitempty"`

	// Repeat says that the request repeated an earlier one, and started nothing.
	Repeat bool `json:"repeat,omitempty"`

	// Result is the answer of a tool that Holdpoint ran.
	Result *Result `json:"result,omitempty"`

	// Released is the final arguments of a local tool. It is in one answer only, whose receiver runs the tool.
	Released json.RawMessage `json:"released,omitempty"`
}

// Result is an MCP tool result.
type Result struct {
	// Content is MCP content blocks, such as {"type": "text", "text": "Done."}.
	Content    []json.RawMessage `json:"content"`
	Structured json.RawMessage   `json:"structuredContent,omitempty"`
	IsError    bool              `json:"isError,omitempty"`
}

// Refusal is the error of a gated function that was not run.
type Refusal struct {
	Call *Call
}

func (r *Refusal) Error() string {
	call := r.Call
	text := strings.TrimSpace(fmt.Sprintf("holdpoint: %s (%s): %s", call.Status, call.Reason, call.Message))
	if call.Note != "" {
		text += " Note: " + call.Note
	}
	return text
}

// Problem is the error of a request that Holdpoint did not take.
type Problem struct {
	// Status is the HTTP status.
	Status int `json:"status"`

	// Code is stable, such as invalid_key or tool_not_found. It is empty when the answer was not Holdpoint's.
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (p *Problem) Error() string {
	return strings.TrimSpace(fmt.Sprintf("holdpoint: HTTP %d %s", p.Status, p.Code)) + ": " + p.Detail
}

// Temporary reports whether the same request may be taken later.
func (p *Problem) Temporary() bool {
	return p.Status == http.StatusTooManyRequests || p.Status >= http.StatusInternalServerError
}
