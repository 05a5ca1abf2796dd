// Package fault is the error that may be shown to whoever asked. Every other error stays in the log.
//
// A message names the cause and never holds an argument, a result or a secret.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Kind is the class of a fault. The edge of the program turns it into a status.
type Kind int

// The kinds.
const (
	Malformed       Kind = iota + 1 // the request cannot be read
	Unauthenticated                 // no usable credential
	Forbidden                       // the credential may not do this
	NotFound                        // absent, or somebody else's
	Conflict                        // the thing has moved on
	TooLarge                        // past a size limit
	Invalid                         // readable, but wrong
	TooMany                         // past a rate or count limit
	Unavailable                     // a part that is needed is down
)

// Error is a fault with a stable code.
type Error struct {
	Kind    Kind
	Code    string
	Message string
	Details []Detail

	// RetryAfter is how long a TooMany lasts at most, where that is more than a second.
	RetryAfter time.Duration
}

// Detail places one of several problems in the input.
type Detail struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitzero"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// New returns a fault whose message is formatted as by fmt.Sprintf.
func New(kind Kind, code, format string, args ...any) *Error {
	return &Error{Kind: kind, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Lasting sets RetryAfter on a new fault.
func (e *Error) Lasting(d time.Duration) *Error {
	e.RetryAfter = d
	return e
}

func (e *Error) Error() string { return e.Message }

// Is makes faults with one code match under errors.Is.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// KindOf returns the kind of the fault in err's chain, or zero when there is none.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return 0
}
