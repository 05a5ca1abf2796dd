// Package sized reads a body into a slice of just its size, without the garbage that a growing buffer leaves.
package sized

import (
	"bytes"
	"io"
	"sync"
)

var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// ReadAll is io.ReadAll with one allocation. The reader must be bounded.
func ReadAll(r io.Reader) ([]byte, error) {
	buffer := scratch.Get().(*bytes.Buffer) //nolint:forcetypeassert // The pool holds nothing else.
	defer scratch.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(r)
	return bytes.Clone(buffer.Bytes()), err
}
