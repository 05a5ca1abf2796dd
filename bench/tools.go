package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// tools measures reading every page of tools/list, for each tool in it.
func (r *rig) tools(ctx context.Context) error {
	small, large, err := r.pair(ctx)
	if err != nil {
		return err
	}
	printHeading("%d tools against %d", baseTools*growth, baseTools)
	return r.contrast(ctx, "tools/list, per tool", r.perTool(large), "1/100", r.perTool(small))
}

func (r *rig) perTool(s *site) gauge {
	const path = "/mcp/wide"
	count := baseTools * s.scale
	return func(ctx context.Context) (float64, error) {
		c, err := mcpSession(ctx, s.agent, path)
		if err != nil {
			return 0, err
		}
		took, err := r.brief(func(ctx context.Context) error {
			listed, err := countTools(ctx, c, path)
			// Holdpoint adds approval_status.
			if err == nil && listed != count+1 {
				err = fmt.Errorf("tools/list has %d tools, want %d", listed, count+1)
			}
			return err
		})(ctx)
		return took / float64(count), err
	}
}

func countTools(ctx context.Context, c driver.Client, path string) (count int, err error) {
	type page struct {
		Result struct {
			Tools []struct{} `json:"tools"`
			Next  string     `json:"nextCursor"`
		} `json:"result"`
	}
	for params := "{}"; ; {
		p, err := driver.Fetch[page](ctx, c, http.MethodPost, path, `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":`+params+`}`, http.StatusOK)
		if count += len(p.Result.Tools); err != nil || p.Result.Next == "" {
			return count, err
		}
		params = fmt.Sprintf(`{"cursor":%q}`, p.Result.Next)
	}
}
