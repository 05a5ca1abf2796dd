// Package mcpsource reaches MCP servers over stdio and streamable HTTP.
package mcpsource

import (
	"errors"

	"github.com/holdpoint/holdpoint/internal/source"
)

// Open returns the source that spec describes. It does no I/O.
func Open(spec Spec, _ source.Options) (source.Source, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	return nil, errors.ErrUnsupported
}
