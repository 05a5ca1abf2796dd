package main

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/turns/modeltest"
)

// wideCmd serves what the two sites need beside the upstream: MCP servers with many tools to list, an HTTP API that echoes, and a scripted model.
type wideCmd struct{}

func (wideCmd) Run(ctx context.Context) error {
	routes := http.NewServeMux()
	for _, count := range []int{baseTools, baseTools * growth} {
		tools := make([]string, count)
		for i := range tools {
			tools[i] = fmt.Sprintf(`{"name":"tool_%d","description":"Looks up an order and reports its lines, its total and where it was sent.",`+
				`"inputSchema":{"type":"object","properties":{"amount":{"type":"number"},"order_%[1]d":{"type":"string"}}}}`, i)
		}
		prefix := fmt.Sprint("/tools/", count)
		routes.Handle(prefix+"/", http.StripPrefix(prefix, driver.Upstream(tools, nil)))
	}
	routes.HandleFunc("POST /echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The caller checks what comes back.
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	})
	routes.Handle("/v1/chat/completions", new(modeltest.Server))
	return driver.Listen(ctx, routes)
}
