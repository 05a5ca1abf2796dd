// Package mcp is the door at /mcp/{server}: MCP over streamable HTTP, in both generations of the protocol.
//
// Arguments and results pass as raw JSON, and every call and read goes through the gate. A session id only groups
// one client's requests and grants nothing, so any replica answers any request and a restart ends no session.
package mcp

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

var errOrigin = fault.New(fault.Forbidden, "cross_site", "The MCP door takes no request from a page on another site.")

// door serves every server's MCP endpoint.
type door struct {
	gate   *gate.Service
	policy *snapshot.Cache
	guard  *auth.Guard

	sessions sessions
	listings listings
	watches  watches

	open context.Context //nolint:containedctx // It is the lifetime of the door's streams.
}

// Register adds the door to a router. The streams on which clients listen end when stopping is closed.
func Register(router gin.IRoutes, guard *auth.Guard, service *gate.Service, policy *snapshot.Cache, stopping <-chan struct{}) {
	d := &door{gate: service, policy: policy, guard: guard}
	d.watches.streams, d.watches.stops = map[sessionKey]chan string{}, map[sessionKey]map[string]context.CancelFunc{}
	var stop context.CancelFunc
	d.open, stop = context.WithCancel(context.Background())
	go func() {
		<-stopping
		stop()
	}()

	admit := guard.Require(auth.MCP)
	router.POST("/mcp/:server", d.checkOrigin, admit, d.post)
	router.GET("/mcp/:server", d.checkOrigin, admit, d.get)
	router.DELETE("/mcp/:server", d.checkOrigin, admit, d.endSession)
}

// checkOrigin does not trust Host, which DNS rebinding makes match and a proxy may rewrite.
func (d *door) checkOrigin(c *gin.Context) {
	origin := c.GetHeader("Origin")
	if origin == "" || strings.HasPrefix(d.guard.URL("/"), origin+"/") {
		return
	}
	if u, err := url.Parse(origin); err == nil {
		if addr, _ := netip.ParseAddr(u.Hostname()); addr.IsLoopback() || u.Hostname() == "localhost" {
			return
		}
	}
	problem.Abort(c, errOrigin)
}

func (d *door) endSession(c *gin.Context) {
	d.sessions.end(sessionOf(c, auth.CallerOf(c)))
	c.Status(http.StatusNoContent)
}

func sessionOf(c *gin.Context, caller *snapshot.Caller) sessionKey {
	id := c.GetHeader(mcpwire.HeaderSession)
	return sessionKey{keyID: caller.Key.ID, id: id[:min(len(id), maxSessionID)]}
}

// errNoServer says the same of a server that is absent and of one that is closed to the key.
var errNoServer = fault.New(fault.NotFound, "server_not_found", "There is no such server, or this key does not reach it.")
