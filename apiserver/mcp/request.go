package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/sized"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
)

const (
	// lastWithBatches is also the revision of a request that names none.
	lastWithBatches = "2025-03-26"
	maxBatch        = 100
)

// request is one message from a client.
type request struct {
	message

	http     *gin.Context
	raw      jsontext.Value
	caller   *snapshot.Caller
	server   *snapshot.Server // nil when the caller may not connect to it
	session  sessionKey
	revision string
	out      *responder
}

// message has the params of every method that the door reads itself, so that a call is parsed in one pass.
type message struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		mcpwire.Subject
		Arguments       mcpwire.Span   `json:"arguments"`
		Task            jsontext.Value `json:"task"`
		Cursor          string         `json:"cursor"`
		Level           string         `json:"level"`
		ProtocolVersion string         `json:"protocolVersion"`
		RequestID       jsontext.Value `json:"requestId"`
		Notifications   *interests     `json:"notifications"`
		Meta            meta           `json:"_meta"`
	} `json:"params"`
}

type meta struct {
	ProgressToken jsontext.Value `json:"progressToken"`
	Revision      string         `json:"io.modelcontextprotocol/protocolVersion"`
	LogLevel      string         `json:"io.modelcontextprotocol/logLevel"`
	Capabilities  *struct {
		Extensions mcpwire.Object `json:"extensions"`
	} `json:"io.modelcontextprotocol/clientCapabilities"`

	IdempotencyKey string `json:"holdpoint/idempotency_key"`
	ThreadID       string `json:"holdpoint/thread_id"`
	Justification  string `json:"holdpoint/justification"`
}

func (r *request) sessionless() bool { return r.revision == mcpwire.Sessionless }

func refusal(code int64, format string, args ...any) *source.RPCError {
	return &source.RPCError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (d *door) post(c *gin.Context) {
	body, err := sized.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, gate.MaxBody))
	if err != nil {
		problem.Abort(c, err)
		return
	}
	out := &responder{c: c}
	raw := jsontext.Value(body)
	if raw.Kind() == '[' && c.GetHeader(mcpwire.HeaderRevision) <= lastWithBatches {
		d.batch(c, raw, out)
		return
	}

	r, err := readRequest(c, raw, out)
	switch {
	case err != nil:
		out.finish(http.StatusBadRequest, response(r.ID, nil, err).Pieces()...)
	case r.server == nil && r.Method != "tools/call": // the gate journals a call's refusal
		problem.Abort(c, errNoServer)
	case r.ID == nil || r.Method == "":
		d.hear(r)
		c.Status(http.StatusAccepted)
	default:
		m := d.answer(r)
		out.finish(r.statusOf(m), m.Pieces()...)
	}
}

// batch answers a list of messages in order.
func (d *door) batch(c *gin.Context, raw jsontext.Value, out *responder) {
	var messages []jsontext.Value
	if json.Unmarshal(raw, &messages, mcpwire.Lenient) != nil || len(messages) == 0 || len(messages) > maxBatch {
		err := refusal(mcpwire.CodeInvalidRequest, "A batch is a JSON array of 1 to %d messages.", maxBatch)
		out.finish(http.StatusBadRequest, response(nil, nil, err).Pieces()...)
		return
	}
	var answers [][]byte
	for _, raw := range messages {
		switch r, err := readRequest(c, raw, out); {
		case r.server == nil:
			problem.Abort(c, errNoServer)
			return
		case err != nil:
			answers = append(answers, response(r.ID, nil, err).Encode())
		case r.ID == nil || r.Method == "":
			d.hear(r)
		default:
			answers = append(answers, d.answer(r).Encode())
		}
	}
	if answers == nil {
		c.Status(http.StatusAccepted)
		return
	}
	out.finish(http.StatusOK, fmt.Appendf(nil, "[%s]", bytes.Join(answers, []byte(","))))
}

// readRequest returns the request even with an error, for its id.
func readRequest(c *gin.Context, raw jsontext.Value, out *responder) (*request, error) {
	caller := auth.CallerOf(c)
	r := &request{
		http: c, raw: raw, out: out, caller: caller, server: caller.Server(c.Param("server")),
		session: sessionOf(c, caller), revision: cmp.Or(c.GetHeader(mcpwire.HeaderRevision), lastWithBatches),
	}
	if err := json.Unmarshal(raw, &r.message, mcpwire.Lenient); err != nil {
		wrong, ok := errors.AsType[*json.SemanticError](err)
		if !ok || !raw.IsValid(mcpwire.Lenient) {
			r.ID = nil
			return r, refusal(mcpwire.CodeParse, "The body is not valid JSON.")
		}
		m, err := mcpwire.Parse(raw)
		if r.ID = m.ID; err != nil {
			return r, refusal(mcpwire.CodeInvalidRequest, "The body is not one JSON-RPC message.")
		}
		return r, refusal(mcpwire.CodeInvalidParams, "%.100s has the wrong type.", wrong.JSONPointer)
	}
	if kind := r.ID.Kind(); r.JSONRPC != "2.0" || (r.ID == nil && r.Method == "") || (r.ID != nil && kind != '"' && kind != '0') {
		return r, refusal(mcpwire.CodeInvalidRequest, `A message needs "jsonrpc":"2.0", a method, and an id that is a string or a number.`)
	}
	return r, r.checkRevision()
}

func (r *request) checkRevision() error {
	said := r.Params.Meta
	switch {
	case r.Method == "initialize" && !r.sessionless():
		return nil // it negotiates in its params
	case said.Revision != "" && said.Revision != r.http.GetHeader(mcpwire.HeaderRevision):
		return refusal(mcpwire.CodeHeaderMismatch, "The MCP-Protocol-Version header must repeat the revision in _meta.")
	case !slices.Contains(mcpwire.Revisions, r.revision):
		err := refusal(mcpwire.CodeUnsupportedVersion, "Holdpoint does not speak this revision of MCP.")
		err.Data = mcpwire.JSON(mcpwire.Object{"supported": mcpwire.JSON(mcpwire.Revisions), "requested": mcpwire.JSON(r.revision)})
		return err
	case !r.sessionless() || r.ID == nil:
		return nil
	case said.Revision == "" || said.Capabilities == nil:
		return refusal(mcpwire.CodeInvalidParams, "_meta needs io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities.")
	case r.http.GetHeader(mcpwire.HeaderMethod) != r.Method:
		return refusal(mcpwire.CodeHeaderMismatch, "The Mcp-Method header must repeat the method.")
	}
	name, header := r.Params.For(r.Method), r.http.GetHeader(mcpwire.HeaderName)
	if name != "" && header != name && header != mcpwire.HeaderValue(name) {
		return refusal(mcpwire.CodeHeaderMismatch, "The Mcp-Name header must repeat the name in the params.")
	}
	return nil
}

// statusOf returns the HTTP status for a response. Only the sessionless generation shows errors there.
func (r *request) statusOf(m *mcpwire.Message) int {
	switch {
	case m.Error == nil || !r.sessionless():
		return http.StatusOK
	case m.Error.Code == mcpwire.CodeMethodNotFound:
		return http.StatusNotFound
	case m.Error.Code == mcpwire.CodeInvalidParams:
		return http.StatusBadRequest
	}
	return http.StatusOK
}
