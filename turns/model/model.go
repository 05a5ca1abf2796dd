// Package model asks an OpenAI-compatible endpoint for one reply.
//
// A reply counts only once the endpoint has said that it is finished, so a stream that breaks off yields no tool call.
// Errors never quote the endpoint, whose words may repeat the conversation.
package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/netguard"
)

const (
	timeout = 10 * time.Minute

	// maxStream is the most that is read of one reply, with its framing.
	maxStream = 32 << 20
	maxCalls  = 64
)

// Reply is what the model said and asked for.
type Reply struct {
	Text  string
	Calls []openai.ToolCall

	// Cut says that the endpoint stopped the reply early, for its length or its content.
	Cut bool
}

// Error is why there is no reply.
type Error struct {
	Message string

	// Passing says that asking again may help, and RetryAfter how long the endpoint wants to be left alone.
	Passing    bool
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Ask streams one reply, and passes its text to heard as it arrives. Its error is an *Error.
func Ask(ctx context.Context, client *netguard.Client, model config.Model, request openai.ChatCompletionRequest, heard func(string)) (*Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	options := openai.DefaultConfig(model.APIKey)
	options.BaseURL, options.HTTPClient = model.URL, transport{client}
	request.Model = model.Name
	stream, err := openai.NewClientWithConfig(options).CreateChatCompletionStream(ctx, request)
	if refusal, ok := errors.AsType[*Error](err); ok {
		return nil, refusal
	} else if err != nil {
		return nil, &Error{Message: "The request to the model could not be made."}
	}
	defer stream.Close()
	return read(stream, heard)
}

// transport turns a refusal into an Error before the library reads its body.
type transport struct{ client *netguard.Client }

func (t transport) Do(req *http.Request) (*http.Response, error) {
	resp, err := t.client.Do(req)
	if err != nil {
		return nil, &Error{Message: "The model cannot be reached: " + err.Error() + ".", Passing: true}
	}
	if status := resp.StatusCode; status != http.StatusOK {
		_ = resp.Body.Close()
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
		return nil, &Error{
			Message:    fmt.Sprintf("The model answered %d %s.", status, http.StatusText(status)),
			Passing:    status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError,
			RetryAfter: time.Duration(seconds) * time.Second,
		}
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxStream)
	return resp, nil
}

func read(stream *openai.ChatCompletionStream, heard func(string)) (*Reply, error) {
	var text strings.Builder
	var calls callParts
	for {
		chunk, err := stream.Recv()
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, &Error{Message: fmt.Sprintf("The model's reply is longer than %d MiB.", maxStream>>20)}
		} else if errors.Is(err, io.EOF) && text.Len() == 0 && len(calls) == 0 {
			return nil, &Error{Message: "The model's endpoint streamed no reply.", Passing: true}
		} else if err != nil {
			return nil, &Error{Message: "The model's reply broke off.", Passing: true}
		}
		if len(chunk.Choices) == 0 {
			continue
		}
		choice := chunk.Choices[0]
		if said := choice.Delta.Content + choice.Delta.Refusal; said != "" {
			text.WriteString(said)
			heard(said)
		}
		for _, part := range choice.Delta.ToolCalls {
			if calls.add(part); len(calls) > maxCalls {
				return nil, &Error{Message: fmt.Sprintf("The model asked for more than %d calls at once.", maxCalls)}
			}
		}
		switch choice.FinishReason {
		case "", openai.FinishReasonNull:
		case openai.FinishReasonLength, openai.FinishReasonContentFilter:
			return &Reply{Text: text.String(), Cut: true}, nil
		default:
			return &Reply{Text: text.String(), Calls: calls.whole()}, nil
		}
	}
}

// callParts gathers tool calls, whose arguments arrive in pieces.
type callParts []*callPart

type callPart struct {
	first     openai.ToolCall
	arguments strings.Builder
}

// add continues the latest call that has the part's index. Some endpoints give every call the same index,
// or none, so a new id also begins a new call.
func (c *callParts) add(part openai.ToolCall) {
	var to *callPart
	for _, call := range *c {
		if (part.Index == nil || call.first.Index == nil || *part.Index == *call.first.Index) && (part.ID == "" || part.ID == call.first.ID) {
			to = call
		}
	}
	if to == nil {
		to = &callPart{first: part}
		*c = append(*c, to)
	}
	to.arguments.WriteString(part.Function.Arguments)
}

func (c *callParts) whole() (calls []openai.ToolCall) {
	for _, call := range *c {
		call.first.Function.Arguments = call.arguments.String()
		calls = append(calls, call.first)
	}
	return calls
}
