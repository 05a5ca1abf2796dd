package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/internal/fault"
)

const (
	workspaceHeader = "Holdpoint-Workspace"
	maxReply        = 256 << 20
)

// Client calls a running Holdpoint's JSON API.
type Client struct {
	url, token, workspace string
	http                  *http.Client

	// Throwaway says that the data directory is a demo's.
	Throwaway bool
}

// Problem is the server's refusal. Its text lists every detail, one on a line.
type Problem struct {
	Status int            `json:"status"`
	Code   string         `json:"code"`
	Detail string         `json:"detail"`
	Errors []fault.Detail `json:"errors"`
}

func (p *Problem) Error() string { return explain(p.Detail, p.Errors) }

// URL returns the server's address.
func (c *Client) URL() string { return c.url }

// Path joins the segments of a path, escaping each, as in Path("v1", "agents", name).
func Path(segments ...string) (path string) {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// Do sends in as JSON and reads the reply into out. Either may be nil, and a *[]byte or an io.Writer takes the reply as it is.
// path may have a query. A refusal is a *Problem.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	req, err := c.request(ctx, method, path, in)
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no answer from Holdpoint at %s: %w", req.URL.Host, failure.Err)
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if sink, ok := out.(io.Writer); ok && resp.StatusCode < http.StatusMultipleChoices {
		_, err := io.Copy(sink, resp.Body)
		return err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	if err != nil {
		return fmt.Errorf("the answer from Holdpoint was cut off: %w", err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		return c.refusal(resp, body)
	}
	if raw, ok := out.(*[]byte); ok {
		*raw = body
	} else if out != nil && json.Unmarshal(body, out) != nil {
		return fmt.Errorf("%s did not answer as Holdpoint does; check --url", req.URL.Host)
	}
	return nil
}

func (c *Client) request(ctx context.Context, method, path string, in any) (*http.Request, error) {
	var body bytes.Buffer
	if in != nil {
		if err := json.MarshalWrite(&body, in); err != nil {
			// The cause could quote a credential.
			return nil, errors.New("the request holds text that is not UTF-8")
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, &body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	if in != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	if c.workspace != "" {
		req.Header.Set(workspaceHeader, c.workspace)
	}
	return req, nil
}

func (c *Client) refusal(resp *http.Response, body []byte) error {
	problem := new(Problem)
	if json.Unmarshal(body, problem) != nil || problem.Code == "" {
		return fmt.Errorf("%s answered %s, and not as Holdpoint does; check --url", resp.Request.URL.Host, strings.TrimSpace(resp.Status))
	}
	if problem.Status == http.StatusUnauthorized && c.token == "" {
		problem.Detail += " Give --token, or set HOLDPOINT_TOKEN."
	}
	return problem
}

// List reads every page of a list. path may have a query.
func List[T any](ctx context.Context, to *Connection, path string) (items []T, err error) {
	c, err := to.Client()
	if err != nil {
		return nil, err
	}
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	for query := ""; ; {
		var page struct {
			Items []T    `json:"items"`
			Next  string `json:"next"`
		}
		if err := c.Do(ctx, http.MethodGet, path+query, nil, &page); err != nil {
			return nil, err
		}
		if items = append(items, page.Items...); page.Next == "" {
			return items, nil
		}
		query = separator + "cursor=" + url.QueryEscape(page.Next)
	}
}
