// Package agui serves agents to AG-UI 1.0 clients. A hold ends a run with an interrupt, and a later run resumes it.
//
// The thread that counts is the one in PostgreSQL. Of a client's messages only the last from the user is read;
// the others only say what the client need not be sent again.
package agui

import (
	"errors"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/apiserver/sse"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/turns"
)

var (
	errMalformed = fault.New(fault.Malformed, "malformed", "The body must be a RunAgentInput, with a threadId and a runId.")
	errTooLarge  = fault.New(fault.TooLarge, "too_large", "The body is longer than %d MiB. Earlier messages may be left out.", gate.MaxBody>>20)
	errNoMessage = fault.New(fault.Invalid, "empty_message", "The run has neither a user's message nor a resume.")
)

// Door is the AG-UI endpoint of every agent.
type Door struct {
	Guard *auth.Guard
	Turns *turns.Service
}

// Mount adds the route.
func (d *Door) Mount(router gin.IRoutes) {
	router.POST("/agui/:agent", d.Guard.Require(auth.Key), d.serve)
}

// run is one request and its stream.
type run struct {
	*Door
	*narrator
	c      *gin.Context
	caller *snapshot.Caller
	input  input
}

func (d *Door) serve(c *gin.Context) {
	r := &run{Door: d, c: c, caller: auth.CallerOf(c)}
	if err := r.read(); err != nil {
		problem.Abort(c, err)
		return
	}
	r.narrator = newNarrator(sse.Open[event](c), r.input.Messages)
	r.Send(event{Type: "RUN_STARTED", ThreadID: r.input.ThreadID, RunID: r.input.RunID, ProtocolVersion: protocolVersion})
	ending, err := r.follow()
	r.closeMessage()
	if err == nil {
		r.Send(event{Type: "RUN_FINISHED", ThreadID: r.input.ThreadID, RunID: r.input.RunID, Outcome: ending})
	} else if c.Request.Context().Err() == nil {
		p := problem.Of(err)
		r.Send(event{Type: "RUN_ERROR", Code: p.Code, Message: p.Detail})
	}
}

func (r *run) read() error {
	if err := turns.CheckAgent(r.caller, r.c.Param("agent")); err != nil {
		return err
	}
	err := json.UnmarshalRead(http.MaxBytesReader(r.c.Writer, r.c.Request.Body, gate.MaxBody), &r.input)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errTooLarge
	}
	if err != nil || r.input.ThreadID == "" || r.input.RunID == "" {
		return errMalformed
	}
	return nil
}

// follow begins or resumes a turn, and streams it until it rests.
func (r *run) follow() (*outcome, error) {
	begin := r.start
	if len(r.input.Resume) > 0 {
		begin = r.resume
	}
	t, err := begin()
	if err != nil {
		return nil, err
	}
	for err := range r.Turns.Follow(r.c.Request.Context(), t) {
		if err != nil {
			return nil, err
		}
		r.narrate(t)
		r.Flush()
	}
	if t.Reason != "" {
		return nil, fault.New(fault.Conflict, t.Reason, "%s", t.Message)
	}
	if t.Ended() {
		return &outcome{Type: "success"}, nil
	}
	return r.interrupts(t)
}

func (r *run) start() (*turns.Turn, error) {
	for _, m := range slices.Backward(r.input.Messages) {
		if m.Role != "user" {
			continue
		}
		text, err := m.text()
		if err != nil {
			return nil, err
		}
		return r.Turns.Start(r.c.Request.Context(), r.caller, &turns.Message{ID: m.ID, ThreadID: r.input.ThreadID, Door: policy.DoorAGUI, Text: text})
	}
	return nil, errNoMessage
}
