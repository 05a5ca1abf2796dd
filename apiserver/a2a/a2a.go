// Package a2a serves agents to A2A 1.0 and 0.3 clients, over JSON-RPC. A task is a turn, and a context is its thread.
//
// a2a-go speaks the wire. Its in-memory executor is not used: tasks are read from PostgreSQL, by their own key only,
// so any replica serves any task, across restarts.
package a2a

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/sized"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/turns"
)

const (
	pathPrefix = "/a2a/"
	keepAlive  = 15 * time.Second
)

var (
	errTooLarge = fault.New(fault.TooLarge, "too_large", "The body is longer than %d MiB.", gate.MaxBody>>20)
	errCutOff   = fault.New(fault.Malformed, "malformed", "The body was cut off.")
)

// Door is the A2A endpoint of every agent.
type Door struct {
	Guard *auth.Guard
	Turns *turns.Service
}

// Mount adds the routes.
func (d *Door) Mount(router gin.IRouter) {
	agent := router.Group(pathPrefix+":agent", d.Guard.Require(auth.Key), func(c *gin.Context) {
		if err := turns.CheckAgent(auth.CallerOf(c), c.Param("agent")); err != nil {
			problem.Abort(c, err)
		}
	})
	agent.POST("", d.serve)
	agent.GET(a2asrv.WellKnownAgentCardPath, d.card)
}

// exchange answers one request. It is an a2asrv.RequestHandler.
type exchange struct {
	*Door
	unsupported

	// c is a copy, because a stream's goroutine may outlive the handler.
	c      *gin.Context
	caller *snapshot.Caller

	// body is the request as it was sent, in which numbers still have their digits.
	body []byte
}

func (d *Door) serve(c *gin.Context) {
	body, err := sized.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, gate.MaxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		problem.Abort(c, errTooLarge)
		return
	} else if err != nil {
		problem.Abort(c, errCutOff)
		return
	}
	c.Request.Body = io.NopCloser(bytes.NewReader(body))
	c.Header("Cache-Control", "no-store")
	transport := a2asrv.NewJSONRPCHandler
	if version := c.GetHeader(a2a.SvcParamVersion); version == "" || strings.HasPrefix(version, string(a2av0.Version)) {
		transport = a2av0.NewJSONRPCHandler
	}
	// The interceptor refuses the versions that neither transport speaks.
	handler := &a2asrv.InterceptedHandler{Handler: &exchange{Door: d, c: c.Copy(), caller: auth.CallerOf(c), body: body}}
	transport(handler, a2asrv.WithTransportKeepAlive(keepAlive)).ServeHTTP(c.Writer, c.Request)
}

// refusal turns an error into one of A2A's, with Holdpoint's code at the start of its message.
func refusal(err error) error {
	if _, ours := errors.AsType[*a2a.Error](err); ours || err == nil {
		return err
	}
	kind := a2a.ErrInternalError
	switch status := fault.KindOf(err); {
	case errors.Is(err, turns.ErrNotFound):
		kind = a2a.ErrTaskNotFound
	case errors.Is(err, turns.ErrEnded):
		kind = a2a.ErrTaskNotCancelable
	case status == fault.Unauthenticated:
		kind = a2a.ErrUnauthenticated
	case status == fault.Forbidden:
		kind = a2a.ErrUnauthorized
	case status == fault.TooMany, status == fault.Unavailable:
		kind = a2a.ErrServerError
	case status != 0:
		kind = a2a.ErrInvalidParams
	}
	p := problem.Of(err)
	return a2a.NewError(kind, p.Code+": "+p.Detail)
}
