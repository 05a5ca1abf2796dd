// Package id makes identifiers that sort by the time they were made, so that an id is also a list cursor.
package id

import (
	"encoding/hex"

	"github.com/google/uuid"
)

// New returns an identifier such as call_0194f2…. It is not a secret.
func New(prefix string) string {
	u := uuid.Must(uuid.NewV7())
	return prefix + "_" + hex.EncodeToString(u[:])
}
