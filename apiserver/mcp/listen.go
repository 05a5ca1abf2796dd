package mcp

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

// quietLimit is shorter than the idle timeout of common proxies.
const quietLimit = 25 * time.Second

// interests is what a client listens for.
type interests struct {
	Tools bool `json:"toolsListChanged,omitzero"`
}

// get serves the stream on which a client with a session hears of changes.
func (d *Door) get(c *gin.Context) {
	switch {
	case auth.CallerOf(c).Server(c.Param("server")) == nil:
		problem.Abort(c, errNoServer)
	case !acceptsStream(c) || c.GetHeader(mcpwire.HeaderRevision) >= mcpwire.Sessionless:
		c.Header("Allow", http.MethodPost)
		problem.Abort(c, problem.New(http.StatusMethodNotAllowed, "method_not_allowed", "This is an MCP endpoint. Give its address to an MCP client."))
	default:
		out := &responder{c: c}
		d.announce(c, out, out.keepAlive, nil)
	}
}

// subscribe is get for the sessionless generation.
func (d *Door) subscribe(r *request) (jsontext.Value, error) {
	wanted := r.Params.Notifications
	if wanted == nil || !acceptsStream(r.http) {
		return nil, refusal(mcpwire.CodeInvalidParams, "Listening takes notifications in the params, and text/event-stream in Accept.")
	}
	tag := mcpwire.JSON(mcpwire.Object{"_meta": mcpwire.JSON(mcpwire.Object{"io.modelcontextprotocol/subscriptionId": r.ID})})
	acknowledge := func() {
		r.out.notify("notifications/subscriptions/acknowledged", mcpwire.With(tag, `"notifications":`+string(mcpwire.JSON(wanted))))
	}
	if wanted.Tools {
		d.announce(r.http, r.out, acknowledge, tag)
	} else {
		acknowledge()
	}
	return tag, nil
}

// announce tells of each change to the caller's tools, from when it calls ready until the caller or its access goes.
func (d *Door) announce(c *gin.Context, out *responder, ready func(), params jsontext.Value) {
	quiet := time.NewTicker(quietLimit)
	defer quiet.Stop()

	var told uint64
	for caller, first := auth.CallerOf(c), true; ; first = false {
		changed := d.policy.Changed()
		if caller = d.policy.CallerByID(caller.Workspace.Name, caller.Key.ID); caller == nil {
			return
		}
		server := caller.Server(c.Param("server"))
		if server == nil {
			return
		}
		now := d.fingerprint(caller, server)
		if first {
			ready()
		} else if now != told {
			out.notify("notifications/tools/list_changed", params)
		}
		told = now

		select {
		case <-changed:
		case <-quiet.C:
			if _, err := d.guard.Recheck(c, auth.MCP); err != nil {
				return
			}
			out.keepAlive()
		case <-c.Request.Context().Done():
			return
		case <-d.open.Done():
			return
		}
	}
}
