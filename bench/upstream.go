package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

// upstreamCmd is an MCP server that does next to nothing, so that a ratio to
// direct calls shows the whole of Holdpoint's cost.
type upstreamCmd struct{}

func (upstreamCmd) Run(ctx context.Context) error {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /mcp", answerMCP)
	return serve(ctx, routes)
}

// serve listens on a free loopback port, prints its address, and ends with ctx.
func serve(ctx context.Context, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	fmt.Printf("listening on http://%s\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func answerMCP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
		Params struct {
			Name      string         `json:"name"`
			Arguments jsontext.Value `json:"arguments"`
		} `json:"params"`
	}
	if err := json.UnmarshalRead(r.Body, &request); err != nil {
		http.Error(w, "not JSON", http.StatusBadRequest)
		return
	}
	var outcome string
	switch {
	case request.ID == nil:
		w.WriteHeader(http.StatusAccepted)
		return
	case request.Method == "tools/call" && request.Params.Name == "held":
		outcome = fmt.Sprintf(`"result":{"content":[],"structuredContent":{"received_at":%d}}`, time.Now().UnixMicro())
	case request.Method == "tools/call":
		outcome = `"result":{"content":[{"type":"text","text":"done"}],"structuredContent":` + string(request.Params.Arguments) + `}`
	case request.Method == "tools/list":
		outcome = `"result":{"tools":[` + toolList() + `]}`
	case request.Method == "initialize":
		outcome = `"result":{"protocolVersion":"` + mcpwire.LastWithSessions + `","capabilities":{"tools":{}},"serverInfo":{"name":"bench","version":"1"}}`
	default:
		outcome = fmt.Sprintf(`"error":{"code":%d,"message":"method not found"}`, mcpwire.CodeMethodNotFound)
	}
	reply := []byte(`{"jsonrpc":"2.0","id":` + string(request.ID) + `,` + outcome + `}`)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	_, _ = w.Write(reply)
}

func toolList() string {
	const rest = `"annotations":{"destructiveHint":false},"inputSchema":{"type":"object","required":["amount"],"properties":` +
		`{"amount":{"type":"number"},"card":{"type":"string"},"origin":{"type":"string"},"lines":{"type":"array"}}}`
	tools := []string{"echo", "redacted", "held"}
	for i := range ruleCount {
		tools = append(tools, fmt.Sprintf("other_%d", i))
	}
	for i, name := range tools {
		tools[i] = `{"name":"` + name + `",` + rest + `}`
	}
	return strings.Join(tools, ",")
}
