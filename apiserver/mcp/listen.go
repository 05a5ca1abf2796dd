package mcp

import (
	"net/http"
	"slices"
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
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Resources []string `json:"resourceSubscriptions,omitempty"`
}

// stream is a reply that stays open to tell a client of changes.
type stream struct {
	out     *responder
	tag     jsontext.Value // what the params of every notification start from
	tools   bool
	updates <-chan string

	// ready is called once no change can be missed.
	ready func()
}

// get serves the stream on which a client with a session hears of changes.
func (d *door) get(c *gin.Context) {
	switch {
	case auth.CallerOf(c).Server(c.Param("server")) == nil:
		problem.Abort(c, errNoServer)
	case !acceptsStream(c) || c.GetHeader(mcpwire.HeaderRevision) >= mcpwire.Sessionless:
		c.Header("Allow", http.MethodPost)
		problem.Abort(c, problem.New(http.StatusMethodNotAllowed, "method_not_allowed", "This is an MCP endpoint. Give its address to an MCP client."))
	default:
		out := &responder{c: c}
		updates, done := d.watches.hear(sessionOf(c, auth.CallerOf(c)))
		defer done()
		d.announce(c, &stream{out: out, tag: empty, tools: true, updates: updates, ready: out.keepAlive})
	}
}

// subscribe is get for the sessionless generation.
func (d *door) subscribe(r *request) (jsontext.Value, error) {
	wanted := r.Params.Notifications
	if wanted == nil || !acceptsStream(r.http) {
		return nil, refusal(mcpwire.CodeInvalidParams, "Listening takes notifications in the params, and text/event-stream in Accept.")
	}
	if len(wanted.Resources) > maxWatched {
		return nil, errTooManyWatched
	}
	updates := make(chan string, maxWatched)
	wanted.Resources = slices.DeleteFunc(wanted.Resources, func(uri string) bool {
		// The acknowledgement leaves out what cannot be watched.
		return d.watch(r.http.Request.Context(), r, uri, func(uri string) { offer(updates, uri) }) != nil
	})

	tag := mcpwire.JSON(mcpwire.Object{"_meta": mcpwire.JSON(mcpwire.Object{"io.modelcontextprotocol/subscriptionId": r.ID})})
	acknowledge := func() {
		r.out.notify("notifications/subscriptions/acknowledged", mcpwire.With(tag, `"notifications":`+string(mcpwire.JSON(wanted))))
	}
	if wanted.Tools || len(wanted.Resources) > 0 {
		d.announce(r.http, &stream{out: r.out, tag: tag, tools: wanted.Tools, updates: updates, ready: acknowledge})
	} else {
		acknowledge()
	}
	return tag, nil
}

// announce tells of changes until the caller or its access goes.
func (d *door) announce(c *gin.Context, s *stream) {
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
			s.ready()
		} else if s.tools && now != told {
			s.out.notify("notifications/tools/list_changed", s.tag)
		}
		told = now

		select {
		case <-changed:
		case uri := <-s.updates:
			s.out.notify("notifications/resources/updated", mcpwire.With(s.tag, `"uri":`+string(mcpwire.JSON(uri))))
		case <-quiet.C:
			if _, err := d.guard.Recheck(c, auth.MCP); err != nil {
				return
			}
			s.out.keepAlive()
		case <-c.Request.Context().Done():
			return
		case <-d.open.Done():
			return
		}
	}
}
