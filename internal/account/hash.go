package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
)

// The limits of a password, in characters and in bytes.
const (
	MinPasswordLength = 8
	maxPasswordBytes  = 1024
)

const (
	saltSize   = 16
	digestSize = 32
	hashPrefix = "$argon2id$v=19$"
	costFormat = "m=%d,t=%d,p=%d"
)

// cost is argon2id's parameters. A stored hash carries its own, so they can be raised.
type cost struct {
	memoryKiB, passes uint32
	lanes             uint8
}

var currentCost = cost{memoryKiB: 19 * 1024, passes: 2, lanes: 1}

// hashing bounds the memory and the cores that a flood of sign-ins can take from tool calls.
var hashing = make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 1), 4))

// noPassword stands in for a user who does not exist or has none, so that a refusal takes as long for them.
var noPassword = currentCost.encode(make([]byte, saltSize), make([]byte, digestSize))

func (c cost) derive(ctx context.Context, password string, salt []byte) ([]byte, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
		return argon2.IDKey([]byte(password), salt, c.passes, c.memoryKiB, c.lanes, digestSize), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c cost) encode(salt, digest []byte) string {
	return hashPrefix + fmt.Sprintf(costFormat, c.memoryKiB, c.passes, c.lanes) +
		"$" + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(digest)
}

// hashPassword checks a new password and returns its hash in the PHC string format.
func hashPassword(ctx context.Context, password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPasswordLength || len(password) > maxPasswordBytes {
		return "", invalid("A password takes at least %d characters and at most %d bytes.", MinPasswordLength, maxPasswordBytes)
	}
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt)
	digest, err := currentCost.derive(ctx, password, salt)
	return currentCost.encode(salt, digest), err
}

func passwordMatches(ctx context.Context, hash, password string) (bool, error) {
	var c cost
	parameters, rest, _ := strings.Cut(strings.TrimPrefix(hash, hashPrefix), "$")
	encodedSalt, _, _ := strings.Cut(rest, "$")
	_, costErr := fmt.Sscanf(parameters, costFormat, &c.memoryKiB, &c.passes, &c.lanes)
	salt, saltErr := base64.RawStdEncoding.DecodeString(encodedSalt)
	if costErr != nil || saltErr != nil || c.passes == 0 || c.lanes == 0 {
		return false, errors.New("a stored password hash cannot be read")
	}
	digest, err := c.derive(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare([]byte(c.encode(salt, digest)), []byte(hash)) == 1, err
}
