package driver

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

// Listening matches the line that Listen prints, for Process.Await.
const Listening = `listening on (\S+)\n`

// Listen serves on a free loopback port, prints its address, and ends with ctx.
func Listen(ctx context.Context, handler http.Handler) error {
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

// Upstream is the least that passes for an MCP server, at /mcp. Tools are JSON, as is the result that call returns.
func Upstream(tools []string, call func(ctx context.Context, tool string, arguments jsontext.Value) string) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) {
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
		case request.Method == "tools/call":
			outcome = `"result":` + call(r.Context(), request.Params.Name, request.Params.Arguments)
		case request.Method == "tools/list":
			outcome = `"result":{"tools":[` + strings.Join(tools, ",") + `]}`
		case request.Method == "initialize":
			outcome = `"result":{"protocolVersion":"` + mcpwire.LastWithSessions + `","capabilities":{"tools":{}},"serverInfo":{"name":"upstream","version":"1"}}`
		default:
			outcome = fmt.Sprintf(`"error":{"code":%d,"message":"method not found"}`, mcpwire.CodeMethodNotFound)
		}
		reply := []byte(`{"jsonrpc":"2.0","id":` + string(request.ID) + `,` + outcome + `}`)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
		_, _ = w.Write(reply)
	})
	return routes
}
