package rest

import (
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const idempotencyHeader = "Idempotency-Key"

// CallRequest is the body of POST /v1/calls.
type CallRequest struct {
	Server        string         `json:"server"`
	Tool          string         `json:"tool" doc:"As the server lists it, such as files__write_file."`
	Arguments     jsontext.Value `json:"arguments,omitzero"`
	ThreadID      string         `json:"thread_id,omitempty" doc:"The conversation that the call belongs to."`
	Justification string         `json:"justification,omitempty" doc:"Why the agent wants this. Approvers see it as the agent's own words."`
}

// UnmarshalJSONFrom refuses unknown and repeated fields, and leaves what is inside the arguments for policy to judge.
func (r *CallRequest) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	fields := map[string]any{
		"server": &r.Server, "tool": &r.Tool, "arguments": &r.Arguments, "thread_id": &r.ThreadID, "justification": &r.Justification,
	}
	if token, err := in.ReadToken(); err != nil || token.Kind() != '{' {
		return errNotACall
	}
	for in.PeekKind() != '}' {
		token, err := in.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		field := fields[name]
		if field == nil {
			return fault.New(fault.Malformed, "malformed", "The field %.40q is unknown or repeated. %s", name, callShape)
		}
		delete(fields, name)
		if err := json.UnmarshalDecode(in, field); err != nil {
			return err
		}
	}
	_, err := in.ReadToken()
	return err
}

const callShape = "A call is a JSON object with the strings server and tool, and optionally arguments, thread_id and justification."

var errNotACall = fault.New(fault.Malformed, "malformed", callShape)

// RegisterDoor adds POST /v1/calls. Every allowed call comes this way, so it is a plain handler that reads the
// body once; the document still describes it from the same types.
func RegisterDoor(router gin.IRoutes, api *auth.API, door *gate.Service) {
	const path = "/v1/calls"
	router.POST(path, api.Guard.Require(auth.Key), func(c *gin.Context) {
		body, status, err := serveCall(c, door)
		if err != nil {
			problem.Abort(c, err)
			return
		}
		c.Data(status, "application/json", body)
	})

	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: api.OpenAPI().Components.Schemas.Schema(t, true, "")}}
	}
	call, text := content("application/json", reflect.TypeFor[gate.Call]()), &huma.Schema{Type: huma.TypeString}
	api.OpenAPI().AddOperation(&huma.Operation{
		OperationID: "createCall", Method: http.MethodPost, Path: path, Tags: []string{"calls"}, Summary: "Call a tool",
		Extensions: map[string]any{auth.AccessExtension: auth.Key.String()}, Security: []map[string][]string{{"key": {}}},
		Parameters: []*huma.Param{
			{Name: "wait", In: "query", Schema: text, Description: "How long to wait for a held call to end, such as 30s."},
			{Name: idempotencyHeader, In: "header", Schema: text, Description: "Names the call, so that sending it again starts nothing."},
		},
		RequestBody: &huma.RequestBody{Required: true, Content: content("application/json", reflect.TypeFor[CallRequest]())},
		Responses: map[string]*huma.Response{
			"200":     {Description: "The call was sent: it succeeded, failed, or its outcome is unknown.", Content: call},
			"202":     {Description: "The call is pending or running.", Content: call},
			"403":     {Description: "The call was denied, lapsed, was withdrawn or may no longer run.", Content: call},
			"502":     {Description: "The source could not take the call, so it did not run.", Content: call},
			"default": {Description: "The request was not taken.", Content: content(problem.MediaType, reflect.TypeFor[problem.Problem]())},
		},
	})
}

func serveCall(c *gin.Context, door *gate.Service) (body []byte, status int, err error) {
	wait, err := parseWait(c.Query("wait"))
	if err != nil {
		return nil, 0, err
	}
	var in CallRequest
	if err := readCall(c, &in); err != nil {
		return nil, 0, err
	}
	call, err := door.Call(c.Request.Context(), auth.CallerOf(c), &gate.Request{
		Server: in.Server, Tool: in.Tool, Arguments: in.Arguments, ThreadID: in.ThreadID, Justification: in.Justification,
		IdempotencyKey: c.GetHeader(idempotencyHeader), Door: policy.DoorREST, Wait: wait,
	})
	if err != nil {
		return nil, 0, err
	}
	body, err = call.JSON()
	return body, statusOf(call), err
}

func readCall(c *gin.Context, in *CallRequest) error {
	if c.Request.ContentLength > gate.MaxBody {
		return &http.MaxBytesError{Limit: gate.MaxBody}
	}
	err := json.UnmarshalRead(http.MaxBytesReader(c.Writer, c.Request.Body, gate.MaxBody), in,
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fault.New(fault.Malformed, "malformed", "The body is not valid JSON, at byte %d.", syntax.ByteOffset)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || fault.KindOf(err) != 0 {
		return err
	}
	if err != nil || in.Server == "" || in.Tool == "" {
		return errNotACall
	}
	return nil
}

// statusOf never answers a call that may have run with a status that makes HTTP clients try again.
func statusOf(call *gate.Call) int {
	switch call.Status {
	case store.CallSucceeded, store.CallFailed, store.CallUnknown:
		return http.StatusOK
	case store.CallPending, store.CallRunning:
		return http.StatusAccepted
	default:
		if call.Reason == gate.ReasonSourceUnavailable || call.Reason == gate.ReasonCredentialRefused {
			return http.StatusBadGateway
		}
		return http.StatusForbidden
	}
}

// parseWait reads a duration such as 30s, or a number of seconds.
func parseWait(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return 0, fault.New(fault.Malformed, "malformed", "wait must be a duration such as 30s.")
	}
	return wait, nil
}
