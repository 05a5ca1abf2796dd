package netguard

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"syscall"

	"github.com/holdpoint/holdpoint/internal/source"
)

var (
	// ErrNotSent matches a failure after which the server certainly did not get the request.
	ErrNotSent = source.ErrNotSent

	// ErrPrivate matches a refusal to dial a private address.
	ErrPrivate = errors.New("the address is private, and is not allowed")
)

// Error is a failed request. Its text comes from a fixed list, so it is safe to log and to show.
type Error struct {
	// MaybeSent is true when the server may have received the request.
	MaybeSent bool
	Cause     string

	sentinel error
}

func (e *Error) Error() string { return e.Cause }

// Is matches ErrNotSent, ErrPrivate and the errors of a context that has ended.
func (e *Error) Is(target error) bool {
	return (target == ErrNotSent && !e.MaybeSent) || (e.sentinel != nil && target == e.sentinel)
}

// Scrub returns the error of a Standard client without the URL.
func Scrub(err error) error {
	if guarded, ok := errors.AsType[*Error](err); ok {
		return guarded
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return describe(context.Background(), wrapped.Err, true)
	}
	return err
}

// describe keeps none of err's own text, which can quote the host or what the server wrote.
func describe(ctx context.Context, err error, maybeSent bool) *Error {
	e := &Error{MaybeSent: maybeSent}
	var (
		network     net.Error
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
	)
	switch {
	case errors.Is(err, ErrPrivate):
		e.Cause, e.sentinel = ErrPrivate.Error(), ErrPrivate
	case errors.Is(ctx.Err(), context.Canceled):
		e.Cause, e.sentinel = "the request was cancelled", context.Canceled
	case errors.As(err, &lookup):
		e.Cause = "the host name could not be resolved"
	case ctx.Err() != nil, errors.As(err, &network) && network.Timeout():
		e.Cause, e.sentinel = "the server did not answer in time", context.DeadlineExceeded
	case errors.Is(err, syscall.ECONNREFUSED):
		e.Cause = "the connection was refused"
	case errors.As(err, &certificate):
		e.Cause = "the server's certificate is not trusted"
	case maybeSent:
		e.Cause = "the connection was lost before a whole reply came"
	default:
		e.Cause = "the request could not be sent"
	}
	return e
}
