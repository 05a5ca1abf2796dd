package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

const (
	smallArguments = 200
	card           = "4242424242424242"
	// marker comes back only in a result that the upstream made.
	marker = "from-the-client"
)

// arguments returns an object of about size bytes. Large ones are many small
// records, which cost more to check than one long string would.
func arguments(size int) string {
	const record = `{"sku":"A-1042","quantity":3,"price":19.90,"gift":false},`
	head := `{"amount":25,"card":"` + card + `","origin":"` + marker + `","lines":[`
	return head + strings.TrimSuffix(strings.Repeat(record, (size-len(head))/len(record)), ",") + `]}`
}

func toolsCall(tool, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `}}`
}

// echo is a call whose result must hold its arguments, less the card number if it is redacted.
func echo(c driver.Client, path, request string, redacted bool) work {
	body := []byte(request)
	return func(ctx context.Context) error {
		reply, err := c.Send(ctx, http.MethodPost, path, body)
		if err != nil {
			return err
		}
		if reply.Status != http.StatusOK || !bytes.Contains(reply.Body, []byte(marker)) || bytes.Contains(reply.Body, []byte(card)) == redacted {
			return fmt.Errorf("POST %s: wrong reply: %d %.300s", path, reply.Status, reply.Body)
		}
		return nil
	}
}

func (r *rig) directCall(size int) work {
	return echo(r.direct, "/mcp", toolsCall("echo", arguments(size)), false)
}

// mcpCall returns a call within a new session.
func (r *rig) mcpCall(ctx context.Context, tool string, size int) (work, error) {
	const path = "/mcp/main"
	c, err := mcpSession(ctx, r.agent, path)
	return echo(c, path, toolsCall("up__"+tool, arguments(size)), tool == "redacted"), err
}

// mcpSession starts a session as a client does, and returns a client within it.
func mcpSession(ctx context.Context, agent driver.Client, path string) (driver.Client, error) {
	c := driver.Client{URL: agent.URL, Header: agent.Header.Clone()}
	reply, err := c.Send(ctx, http.MethodPost, path, []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+
		`{"protocolVersion":"`+mcpwire.LastWithSessions+`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`))
	if err != nil {
		return c, err
	}
	c.Header.Set(mcpwire.HeaderRevision, mcpwire.LastWithSessions)
	if session := reply.Header.Get(mcpwire.HeaderSession); session != "" {
		c.Header.Set(mcpwire.HeaderSession, session)
	}
	_, err = c.Send(ctx, http.MethodPost, path, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return c, err
}

// calls measures allowed calls through both doors.
func (r *rig) calls(ctx context.Context) error {
	direct := r.directCall(smallArguments)
	rest := echo(r.agent, "/v1/calls", driver.CallBody("up__echo", arguments(smallArguments)), false)
	mcp, err := r.mcpCall(ctx, "echo", smallArguments)
	if err != nil {
		return err
	}
	defer r.stopDownTo(len(r.stops))
	proxy, err := r.startHelper(ctx, "proxy", r.direct.URL)
	if err != nil {
		return err
	}
	database, err := r.database(ctx, "floor")
	if err != nil {
		return err
	}
	floor, err := r.startHelper(ctx, "floor", r.direct.URL, database)
	if err != nil {
		return err
	}
	request := toolsCall("echo", arguments(smallArguments))
	proxied, committed := echo(proxy, "/mcp", request, false), echo(floor, "/mcp", request, false)
	got, err := r.sample(ctx, r.rate(direct), r.rate(mcp), r.rate(rest), r.latency(direct), r.latency(mcp), r.latency(rest),
		r.rate(proxied), r.rate(committed), r.latency(committed))
	if err != nil {
		return err
	}
	printRow(fmt.Sprintf("Allowed call over MCP, %d clients", r.Clients), "/s", got[1], "direct", got[0])
	printRow("  beside a proxy that checks nothing", "/s", got[1], "proxy", got[6])
	printRow("  beside a proxy that only commits", "/s", got[1], "floor", got[7])
	printRow("  that proxy itself", "/s", got[7], "direct", got[0])
	printRow(fmt.Sprintf("Allowed call over REST, %d clients", r.Clients), "/s", got[2], "direct", got[0])
	printRow("Allowed call over MCP, one client, p50", " ms", got[4], "direct", got[3])
	printRow("  beside a proxy that only commits", " ms", got[4], "floor", got[8])
	printRow("  that proxy itself", " ms", got[8], "direct", got[3])
	printRow("Allowed call over REST, one client, p50", " ms", got[5], "direct", got[3])
	return nil
}

var sizes = []struct {
	name  string
	bytes int
}{{"1 KB", 1_000}, {"100 KB", 100_000}, {"4 MB", 4_000_000}}

// sizes measures one client with arguments, and so results, of growing size.
func (r *rig) sizes(ctx context.Context) error {
	for _, size := range sizes {
		plain, err := r.mcpCall(ctx, "echo", size.bytes)
		if err != nil {
			return err
		}
		redacted, err := r.mcpCall(ctx, "redacted", size.bytes)
		if err != nil {
			return err
		}
		got, err := r.sample(ctx, r.latency(r.directCall(size.bytes)), r.latency(plain), r.latency(redacted))
		if err != nil {
			return err
		}
		printRow(size.name+" each way, p50", " ms", got[1], "direct", got[0])
		printRow(size.name+" each way with redact, p50", " ms", got[2], "direct", got[0])
	}
	return nil
}
