package ui

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest is a short name for a text. It travels with a field, to tell what the person changed from what they were
// given, even when somebody else has saved since.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
