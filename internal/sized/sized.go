// Package sized reads a body whose sender has said how long it is, without the copies that a growing buffer makes.
package sized

import (
	"bytes"
	"io"
)

// maxReserved is how much memory a sender's word can claim before its bytes arrive.
const maxReserved = 1 << 20

// ReadAll is io.ReadAll for about length bytes. The length may be wrong, or negative if it is not known.
func ReadAll(r io.Reader, length int64) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(length, 0), maxReserved)+bytes.MinRead))
	_, err := body.ReadFrom(r)
	return body.Bytes(), err
}
