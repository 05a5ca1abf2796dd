// Package mcpbridge lets a client that speaks only stdio use Holdpoint's MCP door.
//
// Messages pass unchanged and are sent once. Every request gets an answer, even while Holdpoint is down,
// and the bridge carries on when it is back.
package mcpbridge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
)

const (
	// quickTimeout bounds the messages that hold up the ones behind them.
	quickTimeout = 30 * time.Second

	reconnectPause = 2 * time.Second
)

type bridge struct {
	endpoint, key string
	client        *netguard.Client

	writing sync.Mutex
	out     io.Writer

	mu                sync.Mutex
	session, revision string
	inFlight          map[string]context.CancelFunc
}

// Run carries messages between in and out and the endpoint, until in ends and its requests are answered.
func Run(ctx context.Context, endpoint, key string, in io.Reader, out io.Writer) error {
	if err := netguard.CheckURL(endpoint); err != nil {
		return fmt.Errorf("the address %w", err)
	}
	b := &bridge{
		endpoint: endpoint, key: key, out: out,
		client:   netguard.New(netguard.Options{AllowPrivate: true}),
		inFlight: map[string]context.CancelFunc{},
	}
	defer b.client.Close()

	var work sync.WaitGroup
	defer work.Wait()
	listening, stopListening := context.WithCancel(ctx)
	defer stopListening()
	listen := sync.OnceFunc(func() { work.Go(func() { b.listen(listening) }) })

	for lines := bufio.NewReader(in); ; {
		line, err := mcpwire.ReadLine(lines)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, mcpwire.ErrTooLarge):
			b.fail(jsontext.Value("null"), mcpwire.CodeInvalidRequest, "The message is too large. Nothing was sent.")
			continue
		case err != nil:
			return err
		case len(bytes.TrimSpace(line)) == 0:
			continue
		}
		m, err := mcpwire.Parse(line)
		if err != nil {
			b.fail(jsontext.Value("null"), mcpwire.CodeParse, "The line is not one JSON-RPC message.")
			continue
		}

		switch {
		case m.Method == "subscriptions/listen":
			work.Go(b.request(listening, m))
		case m.IsRequest() && m.Method != "initialize":
			work.Go(b.request(ctx, m))
		default:
			b.inOrder(ctx, m)
			if m.Method == "notifications/initialized" {
				listen()
			}
		}
	}
}

// request returns the work of one request, which the client can cancel from now on.
func (b *bridge) request(ctx context.Context, m *mcpwire.Message) func() {
	ctx, cancel := context.WithCancel(ctx)
	b.mu.Lock()
	b.inFlight[string(m.ID)] = cancel
	b.mu.Unlock()
	return func() {
		defer cancel()
		b.forward(ctx, m)
		b.mu.Lock()
		delete(b.inFlight, string(m.ID))
		b.mu.Unlock()
	}
}

// inOrder sends a message before the next line is read.
func (b *bridge) inOrder(ctx context.Context, m *mcpwire.Message) {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	b.forward(ctx, m)

	var cancelled struct {
		ID jsontext.Value `json:"requestId"`
	}
	if m.Method == "notifications/cancelled" && json.Unmarshal(m.Params, &cancelled) == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		if stop := b.inFlight[string(cancelled.ID)]; stop != nil {
			stop()
		}
	}
}

func (b *bridge) forward(ctx context.Context, m *mcpwire.Message) {
	resp, err := b.send(ctx, http.MethodPost, m)
	if err == nil {
		defer resp.Body.Close()
		if m.IsRequest() {
			err = b.relay(resp, m)
		}
	}
	switch {
	case err == nil, !m.IsRequest(), errors.Is(ctx.Err(), context.Canceled):
	case errors.Is(err, source.ErrNotSent):
		b.fail(m.ID, mcpwire.CodeInternal, fmt.Sprintf("Holdpoint cannot be reached (%v). Nothing was sent.", err))
	case resp != nil && resp.StatusCode/100 == 4:
		b.fail(m.ID, mcpwire.CodeInvalidRequest, fmt.Sprintf("Holdpoint refused the request: %v", err))
	default:
		b.fail(m.ID, mcpwire.CodeInternal, fmt.Sprintf("Holdpoint did not answer (%v). A tool call may have run: check before repeating it.", err))
	}
}

func (b *bridge) send(ctx context.Context, method string, m *mcpwire.Message) (*http.Response, error) {
	var body io.Reader
	if m != nil {
		body = bytes.NewReader(m.Encode())
	}
	req, err := netguard.NewRequest(ctx, method, b.endpoint, body)
	if err != nil {
		return nil, err
	}
	set := func(name, value string) {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	set("Authorization", "Bearer "+b.key)
	set("Accept", "application/json, text/event-stream")
	set("Content-Type", "application/json")
	b.mu.Lock()
	set(mcpwire.HeaderSession, b.session)
	set(mcpwire.HeaderRevision, b.revision)
	b.mu.Unlock()

	var params struct {
		mcpwire.Subject
		Meta struct {
			Revision string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	}
	if m != nil && json.Unmarshal(m.Params, &params, mcpwire.Lenient) == nil && params.Meta.Revision != "" {
		set(mcpwire.HeaderRevision, params.Meta.Revision)
		set(mcpwire.HeaderMethod, m.Method)
		set(mcpwire.HeaderName, mcpwire.HeaderValue(params.For(m.Method)))
	}
	return b.client.Do(req)
}

// relay writes out a reply's messages. It returns nil once it has written the response to request.
func (b *bridge) relay(resp *http.Response, request *mcpwire.Message) error {
	var replies mcpwire.Replies
	replies.Start(resp)
	for {
		data, err := replies.Next()
		if err != nil && resp.StatusCode == http.StatusOK {
			return errors.New("the reply ended early")
		}
		m, err := mcpwire.Parse(data)
		if err != nil || m.JSONRPC == "" {
			var problem struct {
				Detail string `json:"detail"`
			}
			_ = json.Unmarshal(data, &problem) // without one, the status says enough
			return errors.New(cmp.Or(problem.Detail, "HTTP "+resp.Status))
		}
		if !m.IsResponse() || request == nil {
			b.write(m)
			continue
		}

		if request.Method == "initialize" {
			var result struct {
				Revision string `json:"protocolVersion"`
			}
			_ = json.Unmarshal(m.Result, &result) // an error has no revision
			b.mu.Lock()
			b.session, b.revision = resp.Header.Get(mcpwire.HeaderSession), result.Revision
			b.mu.Unlock()
		}
		m.ID = request.ID // a refusal of the HTTP request has none
		b.write(m)
		return nil
	}
}

// listen passes on what Holdpoint says outside any request.
func (b *bridge) listen(ctx context.Context) {
	for missed := false; ; missed = true {
		if resp, err := b.send(ctx, http.MethodGet, nil); err == nil {
			if mcpwire.IsEventStream(resp) {
				if missed {
					b.write(&mcpwire.Message{Method: "notifications/tools/list_changed"})
				}
				_ = b.relay(resp, nil) // it ends only by breaking
			}
			_ = resp.Body.Close()
			if resp.StatusCode/100 == 4 {
				return
			}
		}
		if !loop.Sleep(ctx, reconnectPause) {
			return
		}
	}
}

func (b *bridge) fail(id jsontext.Value, code int64, why string) {
	b.write(&mcpwire.Message{ID: id, Error: &source.RPCError{Code: code, Message: why}})
}

func (b *bridge) write(m *mcpwire.Message) {
	b.writing.Lock()
	defer b.writing.Unlock()
	_, _ = b.out.Write(append(m.Encode(), '\n')) // a client that has gone also ends the input
}
