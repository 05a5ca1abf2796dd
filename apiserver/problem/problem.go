// Package problem turns errors into RFC 9457 problems. Only a fault's words reach the client;
// any other error goes to the log.
package problem

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/store"
)

// MediaType is the content type of a problem.
const MediaType = "application/problem+json"

// Problem is the body of every error.
type Problem struct {
	Title  string         `json:"title"`
	Status int            `json:"status"`
	Code   string         `json:"code" doc:"A stable name for the cause."`
	Detail string         `json:"detail"`
	Errors []fault.Detail `json:"errors,omitempty"`

	retryAfter time.Duration
}

var statuses = map[fault.Kind]int{
	fault.Malformed:       http.StatusBadRequest,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.NotFound:        http.StatusNotFound,
	fault.Conflict:        http.StatusConflict,
	fault.TooLarge:        http.StatusRequestEntityTooLarge,
	fault.Invalid:         http.StatusUnprocessableEntity,
	fault.TooMany:         http.StatusTooManyRequests,
	fault.Unavailable:     http.StatusServiceUnavailable,
}

// Of returns the problem that the client may see for err.
func Of(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if f, ok := errors.AsType[*fault.Error](err); ok {
		p := New(statuses[f.Kind], f.Code, f.Message)
		p.Errors, p.retryAfter = f.Details, f.RetryAfter
		return p
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return New(http.StatusRequestEntityTooLarge, "too_large", "The request body is past the size limit.")
	}
	if store.IsBadText(err) {
		return New(http.StatusBadRequest, "malformed", "The request holds a NUL character or text that is not UTF-8.")
	}
	if !errors.Is(err, context.Canceled) {
		slog.Error("request failed", "error", err)
	}
	if store.IsUnreachable(err) {
		return New(http.StatusServiceUnavailable, "database_unavailable", "Holdpoint cannot reach its database. Try again shortly.")
	}
	return New(http.StatusInternalServerError, "internal", "Something went wrong in Holdpoint. Its log has the cause.")
}

// New returns a problem with the standard title for its status.
func New(status int, code, detail string) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// Abort answers a Gin request with the problem for err.
func Abort(c *gin.Context, err error) {
	p := Of(err)
	p.SetHeaders(c.Header)
	c.Header("Content-Type", MediaType)
	c.AbortWithStatus(p.Status)
	_ = json.MarshalWrite(c.Writer, p, jsontext.AllowInvalidUTF8(true))
}

// SetHeaders adds what a reply with the problem's status needs.
func (p *Problem) SetHeaders(set func(name, value string)) {
	if p.Status == http.StatusTooManyRequests {
		set("Retry-After", strconv.Itoa(max(int(p.retryAfter.Seconds()), 1)))
	}
}

// Transform is SetHeaders as a huma.Transformer.
func Transform(ctx huma.Context, _ string, body any) (any, error) {
	if p, ok := body.(*Problem); ok {
		p.SetHeaders(ctx.SetHeader)
	}
	return body, nil
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus makes a problem a huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType makes huma send a problem under its own media type.
func (*Problem) ContentType(string) string { return MediaType }

// huma sends every error that a handler returns, and its own, through NewError.
func init() {
	huma.NewError = func(status int, message string, errs ...error) huma.StatusError {
		if status == http.StatusInternalServerError && len(errs) == 1 {
			return Of(errs[0])
		}
		p := New(status, strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_"), message)
		for _, err := range errs {
			// huma's own detail also repeats the value, which may be an argument or a password.
			if d, ok := errors.AsType[*huma.ErrorDetail](err); ok {
				p.Errors = append(p.Errors, fault.Detail{Field: d.Location, Message: d.Message})
			}
		}
		return p
	}
}
