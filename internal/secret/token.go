package secret

import (
	"crypto/rand"
	"crypto/sha256"
)

// Hash is all that is stored of a token.
type Hash = [sha256.Size]byte

// NewToken returns a random bearer secret that starts with prefix, so that scanners can recognise it.
func NewToken(prefix string) string { return prefix + rand.Text() + rand.Text() }

// HashOf hashes a token. Tokens are random and long, so a fast hash is enough.
func HashOf(token string) Hash { return sha256.Sum256([]byte(token)) }
