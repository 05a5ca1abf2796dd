// Package secret encrypts what Holdpoint stores and makes the secrets that it hands out.
//
// Data is sealed under data keys. The deployment's encryption key seals only the ring that holds them,
// so it can be replaced without rewriting every row.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// KeySize is the length of every key.
const KeySize = 32

const ringPlace = "key ring"

// ErrUnreadable means that sealed data was changed, moved to another row, or sealed under another key.
var ErrUnreadable = errors.New("stored data cannot be decrypted with this encryption key")

// Box seals data and makes keyed digests.
type Box struct {
	// ring is the digest key and then the data keys, oldest first. Sealed data starts with its key's number.
	ring    []byte
	ciphers []cipher.AEAD
}

// NewKey returns a random key.
func NewKey() []byte {
	key := make([]byte, KeySize)
	rand.Read(key)
	return key
}

// NewBox returns a box with new keys.
func NewBox() *Box { return boxOf(slices.Concat(NewKey(), NewKey())) }

func boxOf(ring []byte) *Box {
	b := &Box{ring: ring}
	for key := range slices.Chunk(ring[KeySize:], KeySize) {
		// Neither fails for a key of this size.
		block, _ := aes.NewCipher(key)
		aead, _ := cipher.NewGCMWithRandomNonce(block)
		b.ciphers = append(b.ciphers, aead)
	}
	return b
}

// Rotated returns a box that seals under a new data key, and still opens and digests as this one does.
func (b *Box) Rotated() (*Box, error) {
	if len(b.ciphers) >= math.MaxUint8 {
		return nil, fmt.Errorf("the key ring is full: it takes %d rotations", math.MaxUint8-1)
	}
	return boxOf(slices.Concat(b.ring, NewKey())), nil
}

// Wrap returns the box's keys, sealed under an encryption key.
func (b *Box) Wrap(key []byte) ([]byte, error) {
	wrapper, err := wrapperOf(key)
	if err != nil {
		return nil, err
	}
	return wrapper.Seal(ringPlace, b.ring), nil
}

// Unwrap reverses Wrap. Under another key it returns ErrUnreadable.
func Unwrap(key, wrapped []byte) (*Box, error) {
	wrapper, err := wrapperOf(key)
	if err != nil {
		return nil, err
	}
	ring, err := wrapper.Open(ringPlace, wrapped)
	if err != nil || ring == nil {
		return nil, ErrUnreadable
	}
	return boxOf(ring), nil
}

func wrapperOf(key []byte) (*Box, error) {
	if len(key) != KeySize {
		return nil, fmt.Errorf("the encryption key has %d bytes; it needs %d", len(key), KeySize)
	}
	return boxOf(slices.Concat(make([]byte, KeySize), key)), nil
}

// Seal encrypts data and binds it to place, which names its row and column. Nil stays nil.
func (b *Box) Seal(place string, data []byte) []byte {
	if data == nil {
		return nil
	}
	newest := b.ciphers[len(b.ciphers)-1]
	out := append(make([]byte, 0, 1+len(data)+newest.Overhead()), byte(len(b.ciphers))) //nolint:gosec // Rotated bounds it.
	return newest.Seal(out, nil, data, []byte(place))
}

// Open reverses Seal.
func (b *Box) Open(place string, sealed []byte) ([]byte, error) {
	if sealed == nil {
		return nil, nil
	}
	if len(sealed) == 0 || sealed[0] == 0 || int(sealed[0]) > len(b.ciphers) {
		return nil, ErrUnreadable
	}
	data, err := b.ciphers[sealed[0]-1].Open(nil, nil, sealed[1:], []byte(place))
	if err != nil {
		return nil, ErrUnreadable
	}
	return data, nil
}

// Digest returns a keyed hash of parts. Moving bytes from one part to its neighbour changes it.
func (b *Box) Digest(parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, b.ring[:KeySize])
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write(part)
	}
	return mac.Sum(nil)
}
