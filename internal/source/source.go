// Package source is the contract between the gate and the places that tools come from.
// Each kind of source lives in a package below this one.
//
// A source sends a call at most once, and its errors never hold arguments, results or secrets.
package source

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/policy"
)

// Source lists and runs tools. Opening one does no I/O, and it is safe for concurrent use.
type Source interface {
	// Tools asks for the whole current list. A tool that cannot be served comes back with its Problem set.
	Tools(ctx context.Context) ([]Tool, error)

	// Call sends one call. A tool's own failure, such as an HTTP 500 or a JSON-RPC error, is a Result with IsError.
	// An error is ErrNotSent, ErrCredentialRefused or an *InputNeeded; any other means that the call may have run.
	Call(ctx context.Context, req *Request) (Result, error)

	// Close releases connections and child processes once the calls in flight have ended.
	Close() error
}

var (
	// ErrNotSent marks a failure after which the tool certainly did not run.
	ErrNotSent = errors.New("the call was not sent")

	// ErrCredentialRefused means that the upstream turned away the user's own credential before running anything.
	ErrCredentialRefused = errors.New("the source refused the user's credential")
)

// Options is what a source needs from its host.
type Options struct {
	// AllowPrivate lets the source reach private and loopback addresses, because an admin chose its address.
	AllowPrivate bool

	// Changed is called, without blocking, when the upstream says that its tools have changed. It may be nil.
	Changed func()
}

// Tool is one tool under its real name, without the source prefix.
type Tool struct {
	Name         string           `json:"name"`
	Title        string           `json:"title,omitempty"`
	Description  string           `json:"description,omitempty"`
	InputSchema  jsontext.Value   `json:"input_schema"`
	OutputSchema jsontext.Value   `json:"output_schema,omitempty"`
	Annotations  jsontext.Value   `json:"annotations,omitempty"`
	Behaviour    policy.Behaviour `json:"behaviour"`
	Method       string           `json:"method,omitempty"`
	Path         string           `json:"path,omitempty"`
	Problem      string           `json:"problem,omitempty"`
}

// Request is one admitted call.
type Request struct {
	Tool      *Tool
	Arguments jsontext.Value
	Caller    Caller

	// RunID is the workflow run that the call is part of, if any.
	RunID string

	// Credential is the user's own secret or access token, for a source that needs one. It replaces the owner's.
	Credential string

	// Notify receives the MCP notifications, such as progress, that belong to this call. It may be nil.
	Notify func(method string, params jsontext.Value)

	// Door lets a script call other tools as the same caller.
	Door Door
}

// Caller is who a call is made for.
type Caller struct {
	Workspace, UserID, KeyID, Agent string
}

// Door admits a script's inner calls, each by itself.
type Door interface {
	// CallTool takes a served name such as files__read, and returns the call as the REST door would write it.
	CallTool(ctx context.Context, tool string, arguments jsontext.Value) (jsontext.Value, error)
}

// Result is what a tool answered.
type Result struct {
	// JSON is an MCP tool result, with numbers as the tool wrote them.
	JSON    jsontext.Value
	IsError bool

	// LeftOut says that the tool answered with more than can be passed on, and that JSON only says so.
	// That alone is no error: a caller who reads "failed" may pay again.
	LeftOut bool
}

// InputNeeded is the error of a call that has started and waits for a person to fill in a form.
// Resume must be called exactly once; the context given to Call may end before that.
type InputNeeded struct {
	Message string
	Schema  jsontext.Value

	// Resume goes on with the form's values, or declines the form when values is nil. It returns as Call does.
	Resume func(ctx context.Context, values jsontext.Value) (Result, error)
}

func (*InputNeeded) Error() string { return "the tool waits for a form" }

// Library is a source that also has MCP resources and prompts.
type Library interface {
	// Ask sends a request such as resources/read, and returns its result. The upstream's refusal is an *RPCError.
	Ask(ctx context.Context, method string, params jsontext.Value, credential string) (jsontext.Value, error)
}

// RPCError is an upstream's JSON-RPC error. Its text leaves out the upstream's words, which may quote values.
type RPCError struct {
	Code    int64          `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitempty"`
}

func (*RPCError) Error() string { return "the source answered with an error" }
