// Package sse writes server-sent events, each one line of JSON, and flushes them as they are written.
package sse

import (
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Stream is an open response of events of one type. A client that has gone ends the request's context.
type Stream[E any] struct{ w gin.ResponseWriter }

// Open begins the response.
func Open[E any](c *gin.Context) Stream[E] {
	c.Header("Content-Type", "text/event-stream")
	c.Header("Cache-Control", "no-store")
	c.Header("X-Accel-Buffering", "no")
	c.Status(http.StatusOK)
	return Stream[E]{c.Writer}
}

// Send writes an event, to go out with the next Flush.
func (s Stream[E]) Send(event E) {
	data, err := json.Marshal(event, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic("an event cannot be written as JSON")
	}
	_, _ = fmt.Fprintf(s.w, "data: %s\n\n", data)
}

// Flush sends what has been written, with a comment that keeps a quiet connection open.
func (s Stream[E]) Flush() {
	_, _ = s.w.WriteString(":\n\n")
	s.w.Flush()
}
