package mcp

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
)

// writeTimeout frees a call from a client that has stopped reading its stream.
const writeTimeout = 30 * time.Second

var jsonType = []string{"application/json"}

// responder writes the reply to one HTTP request: plain JSON, or a stream once something has to go before the response.
type responder struct {
	c *gin.Context

	mu                  sync.Mutex // a claimed call reports progress from another goroutine, and may outlive the request
	streaming, finished bool
}

func acceptsStream(c *gin.Context) bool {
	return strings.Contains(c.GetHeader("Accept"), "text/event-stream")
}

// notify sends a notification ahead of the response, if the client takes streams.
func (o *responder) notify(method string, params jsontext.Value) {
	o.send("data: ", (&mcpwire.Message{Method: method, Params: params}).Encode())
}

// keepAlive sends a comment, so that proxies leave a quiet stream open.
func (o *responder) keepAlive() { o.send(":", nil) }

func (o *responder) send(field string, data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.finished && acceptsStream(o.c) {
		o.event(field, data)
	}
}

// event drops write errors: a client that has gone shows in the request's context.
func (o *responder) event(field string, data []byte) {
	w := o.c.Writer
	if !o.streaming {
		o.streaming = true
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-store, no-transform")
		w.Header().Set("X-Accel-Buffering", "no")
	}
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, _ = w.WriteString(field)
	_, _ = w.Write(data)
	_, _ = w.WriteString("\n\n")
	w.Flush()
	_ = control.SetWriteDeadline(time.Time{})
}

func (o *responder) finish(status int, body ...[]byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finished = true
	if o.streaming {
		o.event("data: ", mcpwire.Line(body))
		return
	}
	length := 0
	for _, piece := range body {
		length += len(piece)
	}
	w := o.c.Writer
	w.Header()["Content-Type"] = jsonType
	w.Header()["Content-Length"] = []string{strconv.Itoa(length)}
	w.WriteHeader(status)
	for _, piece := range body {
		_, _ = w.Write(piece)
	}
}

// response turns a result or an error into a message. A fault's stable code goes into the error's data.
func response(id, result jsontext.Value, err error) *mcpwire.Message {
	if kind := id.Kind(); kind != '"' && kind != '0' {
		id = jsontext.Value("null")
	}
	if err == nil {
		return &mcpwire.Message{ID: id, Result: result}
	}
	failure, ok := errors.AsType[*source.RPCError](err)
	if !ok {
		p := problem.Of(err)
		failure = &source.RPCError{Code: mcpwire.CodeInvalidParams, Message: p.Detail, Data: mcpwire.JSON(map[string]string{"code": p.Code})}
		if p.Status >= http.StatusInternalServerError {
			failure.Code = mcpwire.CodeInternal
		}
	}
	return &mcpwire.Message{ID: id, Error: failure}
}
