package gate

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Limits on a request.
const (
	// MaxBody is the largest request body that a door reads.
	MaxBody = 8 << 20

	// MaxWait is the longest that one request waits for a call. A longer wait is cut to it.
	MaxWait = 5 * time.Minute

	maxIdentifier = 255
	maxText       = 4000
)

// The reasons that the gate adds to those of package policy.
const (
	ReasonAuditUnavailable  = "audit_unavailable"
	ReasonPolicyUnconfirmed = "policy_unconfirmed"
	ReasonTooManyHolds      = "too_many_holds"
	ReasonAuthRequired      = "auth_required"
	ReasonInputRequired     = "input_required"
	ReasonApprovalNode      = "approval_node"

	ReasonRejected  = "rejected"
	ReasonExpired   = "expired"
	ReasonCancelled = "cancelled"

	ReasonKeyRevoked        = "key_revoked"
	ReasonUserRemoved       = "user_removed"
	ReasonToolNotFound      = "tool_not_found"
	ReasonChanged           = "changed_since_approval"
	ReasonUnclaimed         = "approval_unclaimed"
	ReasonSourceUnavailable = "source_unavailable"
	ReasonCredentialRefused = "credential_refused" //nolint:gosec // A reason, not a credential.

	ReasonToolError      = "tool_error"
	ReasonResultWithheld = "result_withheld"
	ReasonResultLeftOut  = "result_left_out"
	ReasonReplyLost      = "reply_lost"
	ReasonLeaseExpired   = "lease_expired"
	ReasonRestored       = "database_restored"
	ReasonRecorded       = "recorded_by_admin"
)

// Request is one request to run a tool.
type Request struct {
	Server string

	// Tool is a served name.
	Tool           string
	Arguments      jsontext.Value
	ThreadID       string
	Justification  string
	IdempotencyKey string
	Door           policy.Door

	// Wait is how long to wait for a call that is held or running elsewhere.
	Wait time.Duration

	// RunID makes the call a step of that workflow run.
	RunID string

	// Notify receives the upstream's progress for a call that is sent at once. It may be nil.
	Notify func(method string, params jsontext.Value)

	// depth counts the scripts that this call is inside of.
	depth int
}

func (r *Request) check() error {
	if err := checkText("thread_id", r.ThreadID, maxIdentifier); err != nil {
		return err
	}
	if err := checkText("Idempotency-Key", r.IdempotencyKey, maxIdentifier); err != nil {
		return err
	}
	return checkText("justification", r.Justification, maxText)
}

func checkText(field, text string, most int) error {
	switch {
	case len(text) > most && utf8.RuneCountInString(text) > most:
		return fault.New(fault.Invalid, "too_long", "%s is longer than %d characters.", field, most)
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return fault.New(fault.Invalid, "invalid_text", "%s holds a NUL character or is not UTF-8.", field)
	}
	return nil
}

// Call is a call as its caller sees it.
type Call struct {
	ID      string           `json:"id"`
	Status  store.CallStatus `json:"status" enum:"pending,running,succeeded,failed,denied,expired,cancelled,not_run,unknown"`
	Reason  string           `json:"reason,omitempty"`
	Message string           `json:"message,omitempty"`

	Server   string `json:"server"`
	Tool     string `json:"tool"`
	ThreadID string `json:"thread_id,omitempty"`

	ApprovalID  string     `json:"approval_id,omitempty" doc:"The call's first gate. It keeps reporting on the call if another opens."`
	ApprovalURL string     `json:"approval_url,omitempty" doc:"The card of the call's latest gate."`
	ExpiresAt   *time.Time `json:"expires_at,omitempty"`
	Note        string     `json:"note,omitempty" doc:"What the person who decided wrote."`

	Repeat bool             `json:"repeat,omitzero" doc:"This request repeated an earlier one, and started nothing."`
	Edited []string         `json:"edited,omitempty" doc:"The arguments that approvers changed."`
	Edits  []jsontext.Value `json:"edits,omitempty" doc:"Their changes, as JSON merge patches, in order."`

	Result jsontext.Value `json:"result,omitzero" doc:"An MCP tool result."`

	Released jsontext.Value `json:"released,omitzero" doc:"The final arguments of a local tool. One answer has them, and its receiver runs the tool."`
}

// JSON returns the call as the REST door writes it. The result keeps the bytes that the tool sent.
func (c *Call) JSON() (jsontext.Value, error) {
	return json.Marshal(c, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
}

// present returns what the caller may see of a call's row.
func (s *Service) present(row *store.Call) *Call {
	call := &Call{
		ID: row.ID, Status: shownStatus(row.Status), Reason: row.Reason, Message: row.Message,
		Server: row.Server, Tool: row.ServedName, ThreadID: row.ThreadID,
		ApprovalID: row.ApprovalID, ExpiresAt: row.ExpiresAt, Note: row.Note, Edited: row.Edited,
	}
	if row.GateID != "" {
		call.ApprovalURL = s.ApprovalURL(row.GateID)
	}
	return call
}

func shownStatus(status store.CallStatus) store.CallStatus {
	if status == store.CallApproved {
		return store.CallPending
	}
	return status
}

// stored is the part of a call that is kept encrypted.
type stored struct {
	// Arguments are as the agent sent them, after any edits and forms, and before any rule.
	Arguments     jsontext.Value   `json:"arguments,omitzero"`
	Justification string           `json:"justification,omitempty"`
	Edits         []jsontext.Value `json:"edits,omitempty"`
	Depth         int              `json:"depth,omitzero"`
	Trace         string           `json:"trace,omitempty"`
}

// StoredArguments returns the arguments in what store.CallRequest returned, or nil if it kept none.
func StoredArguments(request []byte) (jsontext.Value, error) {
	kept, err := decode[stored](request)
	return kept.Arguments, err
}

// decode reads JSON that the gate wrote. Its error leaves out the cause, which could quote a value.
func decode[T any](data []byte) (*T, error) {
	value := new(T)
	if data != nil && json.Unmarshal(data, value) != nil {
		return value, errUnreadable
	}
	return value, nil
}

// encode writes JSON for the store, with strings escaped as they came.
func encode[T any](value *T) ([]byte, error) {
	data, err := json.Marshal(value, jsontext.PreserveRawStrings(true))
	if err != nil {
		return nil, errUnreadable
	}
	return data, nil
}
