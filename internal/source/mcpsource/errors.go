package mcpsource

import (
	"context"
	"errors"
	"fmt"

	"github.com/holdpoint/holdpoint/internal/source"
)

var (
	// errForgotten means that a request was turned away unread, because its session or process is gone.
	errForgotten = errors.New("the server has ended the session")

	errTimeout    = fmt.Errorf("the server did not answer in time: %w", context.DeadlineExceeded)
	errNoReply    = errors.New("the connection ended before the server answered")
	errUnreadable = errors.New("the server's reply is not an MCP message")
)

// notSent marks a failure after which the tool certainly did not run.
func notSent(err error) error {
	if errors.Is(err, source.ErrNotSent) || errors.Is(err, source.ErrCredentialRefused) {
		return err
	}
	return unsentError{err}
}

type unsentError struct{ error }

func (unsentError) Is(target error) bool { return target == source.ErrNotSent }

// mayHaveRun keeps only the text of an error that came after the tool had started.
func mayHaveRun(err error) error { return errors.New(err.Error()) }
